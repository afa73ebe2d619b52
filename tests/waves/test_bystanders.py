"""Sessions that orbit did not start, in a wave's worktrees and in its panes."""

import os
import shlex
import signal
import sys
from pathlib import Path

from lab import standin
from lab.panes import pane_terminal, row_when
from lab.waiting import eventually
from orbit import processes
from orbit.records import waves


def test_remove_and_purge_name_a_session_that_runs_in_the_worktree(sandbox, wave):
    sandbox.write_config(standin.config())
    wave.run("start", "--branches", "a,ab", "--cli", "claude", "--detach")
    trees = {name: Path(agent["worktree_path"]) for name, agent in wave.agents().items()}
    (inside := trees["ab"] / "pkg").mkdir()
    other = sandbox.orbit("new", "claude", "--dir", inside, "--detach").stdout.strip()
    panes = wave.tmux("list-panes", "-a", "-F", "#D")

    for words in (("remove", "ab"), ("remove", "ab", "--force"), ("purge", "--force")):
        assert other in wave.refused(*words)
    assert inside.is_dir() and wave.tmux("list-panes", "-a", "-F", "#D") == panes

    wave.run("remove", "a")
    sandbox.orbit("kill", other)
    wave.run("purge", "--force")
    assert not any(tree.exists() for tree in trees.values())


def restart_by_hand(sandbox, member):
    """Returns the pid of a tool that the new agent runs out of reach of a hang-up."""
    session, noted = member["cli_session_id"], sandbox.home / member["branch"]
    os.kill(sandbox.row(session)["pid"], signal.SIGTERM)
    shell = pane_terminal(sandbox, row_when(sandbox, session, state="shell")["pane"])
    code = "import os, time; os.setsid(); os.write(1, b'%d' % os.getpid()); time.sleep(600)"
    tool = shlex.join([sys.executable, "-IS", "-c", code])
    shell.type(f"({tool} > {noted} & exec {shlex.join(standin.command('--resume', session))})\r")
    row_when(sandbox, session, state="finished")
    return int(eventually(lambda: noted.exists() and noted.read_text()))


def test_an_agent_that_was_restarted_by_hand_runs_and_ends_with_its_tools(sandbox, wave):
    sandbox.write_config(standin.config())
    wave.configure("[broker]\nenabled = false\n")
    wave.run("start", "--branches", "a,b", "--cli", "claude", "--detach", "--supervisor")
    # A supervised wave has its dashboard even with no broker.
    pane_terminal(sandbox, "paw-api:0.0").wait_for("broker disabled")
    first, second = (restart_by_hand(sandbox, member) for member in wave.agents().values())
    waves.update("paw-api", lambda receipt: receipt._replace(launched_at=0))

    status = wave.status()
    assert status["status"] == "active" and all(one["running"] for one in status["worktrees"])
    assert "already has an agent" in wave.refused("add", "a")
    wave.run("remove", "a")
    assert not processes.find(first) and processes.find(second)
    wave.run("stop")
    assert not processes.find(second)
