"""`orbit new`, `resume` and `kill`, on the real CLIs."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.agents import start_agent
from lab.panes import agent_in_orbit, pane_terminal, row_when
from lab.scenarios import Watcher, play_all
from lab.waiting import eventually
from orbit import processes
from orbit.agents import AGENTS
from orbit.tmux import panes

EACH = ["claude", "codex", "copilot"]


def commands(lab):
    found = []
    for process in lab.processes():
        try:
            found.append(" ".join(process.cmdline()))
        except Exception:  # It has just ended.
            continue
    return found


@pytest.mark.parametrize("name", EACH)
def test_a_session_is_started_blocked_stopped_resumed_and_restarted(lab, name):
    project = lab.project("work/it's [a] $dir")
    session = lab.orbit("new", name, "--dir", project, "--detach").stdout.strip()
    row = lab.row(session)
    assert (row["state"], row["where"], row["cwd"]) == ("finished", "orbit", str(project))
    assert not row.get("unread")
    assert panes.list_panes()[0].caption == f"work/it's [a] $dir · {AGENTS[name].label}"

    agent = agent_in_orbit(lab, session)
    agent.say("SAY: remember the walrus")
    row_when(lab, session, state="finished", unread=True)
    agent.say("RUN: touch started && sleep 987")
    row_when(lab, session, state="needs attention", waiting_for="touch started && sleep 987")
    agent.approve()
    eventually((project / "started").exists)
    row_when(lab, session, state="working")

    lab.orbit("kill", session[:13])
    assert (lab.row(session)["state"], panes.list_panes()) == ("idle", [])
    assert not [command for command in commands(lab) if "sleep 987" in command]

    with ThreadPoolExecutor() as pool:
        resumed = list(pool.map(lambda _: lab.orbit("resume", session, "--detach"), range(2)))
    assert [each.stdout for each in resumed] == [f"{session}\n"] * 2
    (pane,) = panes.list_panes()
    agent = agent_in_orbit(lab, session)
    agent.terminal.wait_for("walrus")

    agent.say("/exit")
    row_when(lab, session, state="shell")
    lab.orbit("resume", session, "--detach")
    assert row_when(lab, session, state="finished")["pane"] == pane.id


@pytest.mark.parametrize("name", EACH)
def test_folder_trust_needs_attention_and_the_first_prompt_waits_for_it(lab, name):
    project = lab.project(trusted=False)
    row = json.loads(lab.orbit("new", name, "--prompt=SAY: let in", "--json", cwd=project).stdout)
    assert (row["state"], row["reason"]) == ("needs attention", "dialog")
    assert "trust" in row["waiting_for"].lower()

    printed, terminal = row["id"], pane_terminal(lab, row["pane"])

    def trusted():
        screen = terminal.screen()
        if "rust th" in screen:
            terminal.press("Down" if "❯ No" in screen else "Enter")
        return "rust th" not in screen

    eventually(trusted, interval=0.7)
    (row,) = eventually(lambda: [row for row in lab.rows() if row.get("unread")], explain=lab.rows)
    assert (row["last_prompt"], row["where"]) == ("SAY: let in", "orbit")
    assert panes.list_panes()[0].tags["session"] == row["id"]
    # Codex had chosen no id when this one was printed.
    assert json.loads(lab.orbit("wait", printed, "--json").stdout)["id"] == row["id"]


def test_claudes_hook_joins_the_users_settings_and_stands_in_for_the_status_file(lab):
    hook = {"type": "command", "command": "touch ~/users-hook-ran"}
    settings = lab.home / "mine.json"
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    with (lab.home / ".profile").open("a") as profile:
        profile.write(f"alias claude='claude --settings {settings}'\n")
    first = lab.orbit("new", "claude", "--detach", "--", "--model", "haiku", cwd=lab.project())
    agent = agent_in_orbit(lab, first.stdout.strip())
    agent.say("SAY: one")
    eventually((lab.home / "users-hook-ran").exists)
    assert "haiku" in row_when(lab, first.stdout.strip(), state="finished", unread=True)["model"]

    agent.say("/clear")
    row_when(lab, first.stdout.strip(), state="idle")
    (second,) = eventually(
        lambda: [
            row["id"]
            for row in lab.rows()
            if row["where"] == "orbit" and row["id"] != first.stdout.strip()
        ]
    )
    # A file in the folder's place keeps Claude from publishing its status.
    shutil.rmtree(lab.home / ".claude/sessions")
    (lab.home / ".claude/sessions").touch()
    agent.say("RUN: touch x")
    row_when(lab, second, state="needs attention", state_source="hook", waiting_for="touch x")
    agent.approve()
    row_when(lab, second, state="finished", state_source="hook")


def test_a_session_in_another_terminal_is_only_ever_taken_over_once_it_is_idle(lab):
    outside = start_agent(lab, "claude", lab.project())
    outside.say("RUN: touch x")
    (row,) = eventually(lambda: [r for r in lab.rows() if r["state"] == "needs attention"])

    refused = lab.orbit("resume", row["id"], "--detach", check=False)
    assert refused.returncode == 1
    assert f"{outside.terminal.format('#{pane_tty}')}, pid {row['pid']}" in refused.stderr
    assert "--force" in lab.orbit("kill", row["id"], check=False).stderr

    waiting = lab.terminal("orbit", "resume", row["id"], "--take-over", "--detach")
    waiting.wait_for("waiting until it is idle")
    assert panes.list_panes() == []
    outside.approve()
    waiting.wait_for(row["id"])
    assert processes.find(row["pid"]) is None
    assert lab.row(row["id"])["where"] == "orbit"
    agent_in_orbit(lab, row["id"]).terminal.wait_for("That is done")


def test_a_turn_on_codexs_shared_server_is_joined_and_really_stopped(lab):
    outside = start_agent(lab, "codex-shared", lab.project())
    outside.say("SLOW: 300")
    (row,) = eventually(lambda: [r for r in lab.rows() if r["state"] == "working" and r["path"]])

    refused = lab.orbit("resume", row["id"], "--detach", check=False)
    assert outside.terminal.format("#{pane_tty}") in refused.stderr
    outside.terminal.close()
    eventually(lambda: not lab.orbit("resume", row["id"], "--detach", check=False).returncode)
    row_when(lab, row["id"], state="working", where="orbit", background="shared server")

    lab.orbit("kill", row["id"])

    assert panes.list_panes() == []
    assert lab.row(row["id"])["state"] in ("finished", "idle")
    eventually(lambda: "turn_aborted" in open(row["path"]).read())  # noqa: SIM115


@pytest.mark.parametrize("name", EACH)
def test_a_session_whose_worktree_is_gone_resumes_elsewhere_or_in_a_rebuilt_one(lab, name):
    repo = lab.project()
    tree = repo.with_name("api-fix")
    lab.run("git", "worktree", "add", "-q", "-b", "fix", tree, cwd=repo)
    lab.project("work/api-fix")
    session = lab.orbit("new", name, "--prompt", "SAY: walrus", "--detach", cwd=tree).stdout.strip()
    lab.orbit("wait", session)
    assert lab.row(session)["messages"] == 2
    lab.orbit("kill", session)
    lab.run("git", "worktree", "remove", tree, cwd=repo)

    refused = lab.orbit("resume", session, "--detach", check=False)
    assert "~/work/api-fix no longer exists" in refused.stderr
    assert panes.list_panes() == []

    options = ["--rebuild"] if name == "claude" else ["--dir", repo]
    row = json.loads(lab.orbit("resume", session, "--json", *options).stdout)
    assert (row["id"], row["state"]) == (session, "finished")
    assert row["cwd"] == str(tree if name == "claude" else repo)
    agent_in_orbit(lab, session).terminal.wait_for("walrus")


def test_an_agent_that_is_not_installed_or_exits_at_once_says_so(lab):
    lab.write_config('[agents.codex]\ncommand = "no-such-codex"\n')
    done = lab.orbit("new", "codex", "--detach", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "cannot find codex" in done.stderr
    assert lab.orbit("new", "codex", check=False).returncode == 2

    lab.write_config('[agents.codex]\ncommand = ["sh", "-c", "seq 30; echo no licence; exit 4"]\n')
    complaint = lab.orbit("new", "codex", "--detach", check=False).stderr
    assert "code 4" in complaint and "30 no licence" in complaint
    assert "logout" not in complaint and "1 2 3" not in complaint


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_state_is_true_in_every_scenario_when_the_pane_has_a_say(lab, name):
    """Copilot's state is read the same way in a pane as anywhere else."""
    session = lab.orbit("new", name, "--detach", cwd=lab.project()).stdout.strip()
    with Watcher(lab, name, agent_in_orbit(lab, session)) as watcher:
        play_all(watcher)
    assert not watcher.false_alarms
    last = watcher.rows[0]
    assert last.id != session
    assert row_when(lab, last.id, state="shell")["where"] == "orbit"
