"""What `kill` ends and spares, where a resumed session works, and ids that have been outgrown."""

import json
import os
import shlex
import signal
import subprocess
import sys

import pytest

from lab import records, standin
from lab.panes import pane_terminal, row_when
from lab.waiting import eventually
from orbit import processes
from orbit.cli.naming import named_sessions
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.records import aliases, dispatches
from orbit.sessions.index.catalogue import Catalogue
from orbit.sessions.lookup import find_session
from orbit.tmux import panes, server


def begin(sandbox, prompted=True):
    sandbox.write_config(standin.config())
    project = sandbox.project()
    session = sandbox.orbit("new", "claude", "--detach", cwd=project).stdout.strip()
    if prompted:
        transcript = sandbox.home / f".claude/projects/api/{session}.jsonl"
        transcript.parent.mkdir(parents=True)
        said = {"type": "user", "uuid": "1", "message": {"role": "user", "content": "hello"}}
        transcript.write_text(json.dumps(said | {"sessionId": session, "cwd": str(project)}) + "\n")
    return session


def leave_shell(sandbox, session):
    os.kill(sandbox.row(session)["pid"], signal.SIGTERM)
    return pane_terminal(sandbox, row_when(sandbox, session, state="shell")["pane"])


def sleeper(sandbox, name):
    """A command line that stays running, and a function that gives its pid once it is."""
    file = sandbox.home / name
    line = "import os, time; os.write(1, b'%d' % os.getpid()); time.sleep(600)"
    command = f"{shlex.join([sys.executable, '-IS', '-c', line])} > {file}"
    return command, lambda: int(eventually(lambda: file.exists() and file.read_text()))


def refusal(sandbox, *words):
    done = sandbox.orbit(*words, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    return done.stderr


@pytest.mark.parametrize("restarted", [False, True])
def test_the_users_job_in_the_leftover_shell_is_ended_only_by_force(sandbox, restarted):
    session = begin(sandbox)
    job, started = sleeper(sandbox, "job")
    agent = shlex.join([*standin.command(), "--resume", session])
    leave_shell(sandbox, session).type(f"{job} & {agent}\r" if restarted else f"{job}\r")
    pid = started()
    row_when(sandbox, session, state="finished" if restarted else "shell")

    assert "--force" in refusal(sandbox, "kill", session)
    assert processes.find(pid)
    sandbox.orbit("kill", session, "--force")
    eventually(lambda: not processes.find(pid))


def test_an_agent_that_was_restarted_by_hand_is_stopped_with_its_tools(sandbox):
    session = begin(sandbox)
    tool, started = sleeper(sandbox, "tool")
    tool = tool.replace("time;", "time; os.setsid();")
    agent = shlex.join([*standin.command(), "--resume", session])
    leave_shell(sandbox, session).type(f"({tool} & exec {agent})\r")
    pid = started()
    row_when(sandbox, session, state="finished")

    sandbox.orbit("kill", session)

    assert (processes.find(pid), panes.list_panes()) == (None, [])


def test_a_process_that_runs_two_sessions_is_not_ended_for_one(lab):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    project = lab.project()
    with subprocess.Popen(["codex", "app-server"], cwd=project, text=True, **pipes) as editor:

        def call(method, **params):
            print(json.dumps({"id": 1, "method": method, "params": params}), file=editor.stdin)
            editor.stdin.flush()
            return next(reply for reply in map(json.loads, editor.stdout) if "id" in reply)[
                "result"
            ]

        call("initialize", clientInfo={"name": "editor", "version": "1"})
        threads = [call("thread/start", cwd=str(project))["thread"]["id"] for _ in range(2)]
        for thread in threads:
            call("turn/start", threadId=thread, input=[{"type": "text", "text": "SLOW: 600"}])
        for thread in threads:
            row_when(lab, thread, state="working")

        assert "also runs another session" in refusal(lab, "kill", "--force", threads[0])
        assert [row["state"] for row in lab.rows()] == ["working"] * 2
        editor.terminate()


def test_a_session_that_is_resumed_in_another_directory_is_shown_there(sandbox):
    session = begin(sandbox)
    other = sandbox.project("work/other")
    (other / "only-here.txt").write_text("x\n")
    move = ["resume", session, "--json", "--dir", other]
    assert "already running in ~/work/api" in refusal(sandbox, *move)
    assert "does not exist" in refusal(sandbox, *move[:-1], other / "missing")
    sandbox.orbit("kill", session)

    for _ in range(2):
        assert json.loads(sandbox.orbit(*move).stdout)["cwd"] == str(other)
    assert "only-here.txt" in sandbox.orbit("diff", session).stdout
    leave_shell(sandbox, session)
    row = json.loads(sandbox.orbit("resume", session, "--json").stdout)
    assert row["cwd"] == processes.directory(row["pid"]) == str(other)

    server.run("kill-server")
    row_when(sandbox, session, state="idle")
    sandbox.orbit("restore")
    assert processes.directory(sandbox.row(session)["pid"]) == str(other)


def test_an_id_survives_a_restart_before_the_first_prompt(sandbox):
    first = begin(sandbox, prompted=False)
    leave_shell(sandbox, first)
    second = sandbox.orbit("resume", first, "--detach").stdout.strip()
    assert second != first
    assert json.loads(sandbox.orbit("wait", first[:8], "--json").stdout)["id"] == second


def test_a_dispatch_is_found_by_the_id_that_it_had_before_its_agent_chose_one(lab):
    session = lab.orbit("dispatch", "@codex SAY: walrus", cwd=lab.project()).stdout.strip()
    (run,) = dispatches.load_all()
    assert run.id != session
    assert json.loads(lab.orbit("wait", run.id, "--json").stdout)["id"] == session
    lab.orbit("kill", run.id)
    assert "walrus" in lab.orbit("show", run.id[:8]).stdout


def test_earlier_ids_are_followed_to_the_end_and_never_hide_a_present_one():
    rows = [Session("codex", "abc"), Session("codex", "xyz")]
    for old, new in [("new-1", "new-2"), ("new-2", "xyz"), ("new-1", "abc"), ("abd", "xyz")]:
        aliases.add(old, new)
    found = [find_session(rows, each).id for each in ("new-1", "new-", "ab", "abd")]
    assert found == ["xyz", "xyz", "abc", "xyz"]

    aliases.add("p", "q")
    aliases.add("q", "p")
    for unknown in ("p", "", "../new-1", "n" * 5000):
        with pytest.raises(OrbitError, match="no session"):
            find_session(rows, unknown)


def test_a_whole_id_needs_no_sweep_and_still_gives_the_row_as_it_is_now(sandbox, monkeypatch):
    path, other = (records.session(sandbox.home, title) for title in ("Mine", "Other"))
    sandbox.orbit("rename", path.stem, "Renamed")
    records.append(path, records.prompt("One more"))

    with monkeypatch.context() as patched:
        patched.delattr(Catalogue, "update_all")
        [row] = named_sessions([path.stem], Config())
    assert (row.title, row.last_prompt) == ("Renamed", "One more")

    moved = records.save(sandbox.home, path.read_bytes(), session_id=path.stem, slug="moved")
    path.unlink()
    assert named_sessions([path.stem], Config())[0].path == str(moved)
    moved.unlink()
    with pytest.raises(OrbitError, match="no session has an id"):
        named_sessions([path.stem], Config(), states_only=True)
    os.environ["CLAUDE_CONFIG_DIR"] = str(sandbox.home / "elsewhere")
    with pytest.raises(OrbitError, match="no session has an id"):
        named_sessions([other.stem], Config())


def test_an_id_that_is_not_text_names_no_session(sandbox):
    assert "no session has an id" in refusal(sandbox, "kill", os.fsdecode(b"\xff"))


def test_a_session_is_not_taken_to_run_elsewhere_because_tmux_fails(sandbox):
    session = begin(sandbox)
    pid, broken = sandbox.row(session)["pid"], sandbox.root / "broken/tmux"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho out of order >&2; exit 1\n")
    broken.chmod(0o755)
    sandbox.prefer(broken.parent)

    assert "out of order" in refusal(sandbox, "kill", session, "--force")
    assert processes.find(pid)
