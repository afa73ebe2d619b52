import json
import os
import signal
from contextlib import suppress

import psutil

from lab.panes import agent_in_orbit, pane_terminal, row_when
from lab.waiting import eventually
from orbit.records import launches
from orbit.tmux import panes, server


def begin(lab, name, *arguments):
    started = lab.orbit("new", name, "--detach", *arguments, cwd=lab.project())
    return row_when(lab, started.stdout.strip(), unread=True)["id"]


def live(lab):
    return {row["id"] for row in lab.rows() if row["running"]}


def test_what_was_live_comes_back_with_no_prompt_and_what_the_user_ended_does_not(lab):
    claude = begin(lab, "claude", "--", "--model", "haiku", "SAY: given as an argument")
    codex = begin(lab, "codex", "--prompt", "SAY: one")
    killed, exited, closed = (begin(lab, "claude", "--prompt", "SAY: one") for _ in range(3))
    lab.orbit("kill", killed)
    agent_in_orbit(lab, exited).say("/exit")
    row_when(lab, exited, state="shell")
    pane_terminal(lab, lab.row(closed)["pane"]).close()
    eventually(lambda: live(lab) == {claude, codex, exited})
    assert lab.orbit("restore").stdout == "Nothing to restore.\n"
    lab.orbit("new", "claude", "--detach", cwd=lab.project())
    messages = {row["id"]: row["messages"] for row in lab.rows() if row["path"]}

    # A power cut: nothing gets to say goodbye.
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in lab.processes():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
    eventually(lambda: not live(lab))

    offered = json.loads(lab.orbit("restore", "--dry-run", "--json").stdout)
    assert ({row["id"] for row in offered}, panes.list_panes()) == ({claude, codex}, [])
    restored = json.loads(lab.orbit("restore", "--json").stdout)
    assert {row["id"]: row["state"] for row in restored} == dict.fromkeys(
        (claude, codex), "finished"
    )
    agent_in_orbit(lab, claude).terminal.wait_for("Haiku", "given as an argument")
    assert {row["id"]: row["messages"] for row in lab.rows()} == messages
    assert lab.orbit("restore").stdout == "Nothing to restore.\n"

    dashboard = lab.dashboard(size=(150, 40))
    dashboard.wait_for("finished 2")
    os.kill(int(server.run("display", "-p", "#{pid}")), signal.SIGTERM)
    dashboard.wait_for("2 sessions stopped with tmux or the machine: R restores")
    dashboard.press("R", "y")
    dashboard.wait_for("Restored 2 sessions")
    assert "R restores" not in dashboard.wait_for("finished 2")
    assert live(lab) == {claude, codex}
    assert {launch.session for launch in launches.load_all()} == {claude, codex}

    dashboard.close()
    server.run("kill-server")
    eventually(lambda: not live(lab))
    assert claude[:8] in lab.orbit("restore", "--forget").stdout
    assert lab.orbit("restore").stdout == "Nothing to restore.\n"
