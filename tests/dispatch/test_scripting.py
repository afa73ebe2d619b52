"""`send`, `wait`, `status` and `watch`, and the recipes in the docs, on the real CLIs."""

import json
import re
import subprocess

import pytest

from lab.panes import agent_in_orbit, row_when
from lab.sandbox import ORBIT, REPOSITORY
from lab.waiting import eventually


def recipe(heading, page="scripting"):
    page = (REPOSITORY / f"docs/{page}.md").read_text()
    return re.search(rf"# {heading}\n.*?```\w*\n(.*?)```", page, re.DOTALL)[1]


def refusal(lab, *words):
    done = lab.orbit(*words, check=False)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    return done.stderr


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot"])
def test_send_delivers_whole_or_types_nothing_and_wait_sees_that_turn(lab, agent):
    project = lab.project()
    session = lab.orbit("new", agent, "--detach", cwd=project).stdout.strip()
    user = agent_in_orbit(lab, session)

    text = "SAY: long\n" + "".join(f"é {n} $(x) `y` #{{z}};\n" for n in range(700)) + "end @"
    lab.orbit("send", session, "-", stdin=text)
    row = json.loads(lab.orbit("wait", session, "--json").stdout)
    assert row["last_reply"] == "long" and text in row["last_prompt"]

    user.terminal.type("my draft")
    user.terminal.wait_for("my draft")
    user.terminal.press("C-a")
    assert "draft in its input" in refusal(lab, "send", session, "SAY: no")
    user.terminal.press("C-e", *["BSpace"] * len("my draft"))
    user.terminal.wait_until_gone("my draft")

    lab.orbit("send", session, "FAIL: 400")
    assert lab.orbit("wait", session, check=False).returncode == 3
    lab.orbit("send", session, "SLOW: 1")
    assert json.loads(lab.orbit("wait", session, "--json").stdout)["messages"] >= 5

    lab.orbit("send", session, "RUN: touch made")
    waited = lab.orbit("wait", session, check=False)
    assert waited.returncode == 3 and "touch made" in waited.stderr
    user.wait_for_permission_prompt()
    assert "waits for you" in refusal(lab, "send", session, "1")
    assert not (project / "made").exists()
    user.approve()
    row_when(lab, session, state="finished")

    lab.orbit("send", session, "SLOW: 600")
    assert "is working" in refusal(lab, "send", session, "SAY: no")
    assert lab.orbit("wait", session, "--timeout", "0.1", check=False).returncode == 124
    assert json.loads(lab.orbit("status", "--json").stdout)["working"] == 1
    assert "SAY: no" not in lab.orbit("show", session).stdout


def test_prompts_sent_at_once_never_run_together(lab):
    session = lab.orbit("new", "codex", "--detach", cwd=lab.project()).stdout.strip()
    prompts = [f"SAY: number {n}" for n in range(3)]
    senders = [subprocess.Popen([ORBIT, "send", session, text], env=lab.env) for text in prompts]
    sent = [text for text, sender in zip(prompts, senders, strict=True) if sender.wait() == 0]
    lab.orbit("wait", session)
    entries = json.loads(lab.orbit("show", session, "--json").stdout)["entries"]
    assert sent and sorted(e["text"] for e in entries if e.get("role") == "user") == sent

    user = agent_in_orbit(lab, session)
    user.say("/model")
    user.terminal.wait_for("enter select")
    assert "dialog" in refusal(lab, "send", session, "SAY: no")


def test_watch_prints_each_change_notifies_and_ends_with_its_reader(lab):
    lab.write_config("""notify_command = ["sh", "-c", 'echo "$ORBIT_SESSION_ID" >> ~/told']\n""")
    project = lab.project()
    first = lab.orbit("dispatch", "@codex RUN: touch x", cwd=project).stdout.strip()
    lab.orbit("wait", first, check=False)
    command = [ORBIT, "watch", "--notify"]
    with subprocess.Popen(command, env=lab.env, stdout=subprocess.PIPE) as watcher:
        changes = map(json.loads, watcher.stdout)

        def until(**wanted):
            return next(row for row in changes if wanted.items() <= row.items())

        assert next(changes).items() >= {"event": "present", "id": first}.items()
        second = lab.orbit("dispatch", "@claude SLOW: 600", cwd=project).stdout.strip()
        until(id=second, state="working", messages=1)
        lab.orbit("kill", second)
        lab.orbit("dispatch", "SAY: done", "--session", second)
        until(id=second, state="finished")
        eventually(lambda: (lab.home / "told").exists() and (lab.home / "told").read_text())
        assert (lab.home / "told").read_text() == f"{second}\n"
        lab.orbit("kill", first)
        assert until(id=first)["state"] == "idle"
        watcher.stdout.close()
        assert watcher.wait(60) in (0, 141)


def test_the_recipes_in_the_docs_work(lab):
    projects = [lab.project(f"src/{name}") for name in ("api", "my web")]
    (lab.home / "fan-out").write_text(recipe("Fan a task out"))
    done = lab.run("sh", "fan-out", "@codex SAY: all good", *projects)
    assert done.stdout.count("all good") == 2 and str(projects[1]) in done.stdout
    stopped = lab.run("sh", "fan-out", "@codex RUN: touch x", projects[0], check=False)
    assert stopped.returncode == 3 and "touch x" in stopped.stderr

    (lab.home / "bar.conf").write_text(recipe("A tmux status bar"))
    lab.terminal("tmux", "-u", "-L", "own", "-f", "bar.conf", "new").wait_for("▲ 1 ◆ 2")

    (lab.home / "notes.md").write_text("SAY: from the notes")
    lab.run("sh", "-ec", recipe("Dispatch", "dispatch"))
    assert {"now add a test", "SAY: from the notes"} < {row["last_prompt"] for row in lab.rows()}
