"""The state rules at moments that are too brief, or too rare, to catch a real agent in."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from orbit import processes
from orbit.agents.contract.live import Signal
from orbit.config.settings import Config
from orbit.model import State
from orbit.sessions.index.details import Call, Details
from orbit.sessions.monitor import Monitor, take_snapshot
from orbit.sessions.state import resolve

SAMPLES = Path(__file__).parent.parent / "samples"
BLOCKED, WORKING, FINISHED = State.NEEDS_ATTENTION, State.WORKING, State.FINISHED
COMMAND = Call(110, "rm -r a", None, gated=True)
READ = Call(109, "Read /a", None, gated=False)


def status(details, now=200.0, started=False, **signal):
    signal = Signal("s", 1, opened=100, source="test", **signal)
    return resolve(signal, details, now, lambda _: started).status


def test_a_turn_is_not_finished_until_its_transcript_could_have_shown_a_failure():
    open_turn, rest = Details("open", at=110), {"activity": "resting", "since": 111}
    assert status(open_turn, 111.2, **rest).state is WORKING
    assert status(open_turn, 120, **rest).state is FINISHED
    failed = status(Details("failed", "overloaded", at=111), 111.2, **rest)
    assert (failed.state, failed.waiting_for) == (BLOCKED, "overloaded")


def test_a_prompt_that_is_newer_than_the_signal_to_rest_starts_a_turn():
    prompted, rest = Details("open", at=150), {"activity": "resting", "since": 111}
    assert status(prompted, 149.9, **rest).state is WORKING
    assert status(prompted, 160, **rest).state is FINISHED


def test_a_failure_is_over_once_a_later_prompt_is_known_though_the_transcript_lags():
    failed, rest = Details("failed", "overloaded", at=111), {"activity": "resting", "since": 116}
    assert status(failed, prompted=110, **rest).state is BLOCKED
    assert status(failed, prompted=115, **rest).state is FINISHED


def test_what_an_earlier_process_left_unfinished_is_over():
    stale = Call(50, "rm -r a", "permission", gated=True)
    assert status(Details("open", at=50, calls=(stale,))).state is FINISHED
    assert status(Details("failed", "old", at=50), activity="resting").state is FINISHED


def test_a_prompt_still_shows_after_the_clock_is_put_back():
    asked = Call(50, "rm -r a", "permission", gated=True)
    assert status(Details("open", at=50, calls=(asked,)), now=51).waiting_for == "rm -r a"
    assert status(Details("finished", at=50), now=51).state is FINISHED
    before_the_step = Details("open", at=110, calls=(COMMAND,))
    assert status(before_the_step, now=51, approvals_unseen=True).state is BLOCKED


def test_a_process_keeps_its_start_time_when_the_clock_is_put_forward(monkeypatch):
    started, now = processes.find(os.getpid()).started, time.time()
    monkeypatch.setattr(time, "time", lambda: now + 8 * 3600)
    assert processes.find(os.getpid()).started == started


def test_a_prompt_shows_the_call_that_can_be_held_and_never_waits_long_for_it():
    asking = {"activity": "blocked", "reason": "permission", "since": 111}
    assert status(Details("open", at=110, calls=(READ, COMMAND)), **asking).waiting_for == "rm -r a"
    assert status(Details(), 111.1, **asking).state is WORKING
    assert status(Details(), 111.4, **asking).waiting_for == "a permission prompt"


def test_a_dialog_blocks_at_start_up_and_in_a_turn_but_not_as_a_menu():
    dialog = {"activity": "blocked", "reason": "dialog"}
    assert status(Details(), since=101, **dialog).state is BLOCKED
    assert status(Details("open", at=150), since=151, prompted=150, **dialog).state is BLOCKED
    assert status(Details("finished", at=150), since=160, prompted=150, **dialog).state is FINISHED


@pytest.mark.parametrize(
    ("now", "started", "state"),
    [(110.1, False, WORKING), (111, False, BLOCKED), (999, True, WORKING)],
)
def test_with_no_record_of_approvals_a_command_that_has_not_started_is_held(now, started, state):
    found = status(Details("open", at=110, calls=(COMMAND,)), now, started, approvals_unseen=True)
    assert (found.state, found.is_guess) == (state, True)


def publish(sandbox, sample, pid=None, **changes):
    """Write a recorded status file as this process's, or another's."""
    process = processes.find(pid or os.getpid())
    fields = json.loads((SAMPLES / f"claude/status/{sample}.json").read_text())
    fields |= {"pid": process.pid, "procStart": process.start_ticks}
    fields |= {"startedAt": 1000 * process.started, "statusUpdatedAt": 1000, **changes}
    path = sandbox.home / f".claude/sessions/{process.pid}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(fields))
    return path


def states(snapshot):
    return [row.status.state for row in snapshot.sessions]


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("busy", [WORKING]),
        ("starting", [WORKING]),
        ("shell", [FINISHED]),
        ("idle-fresh", [FINISHED]),
        ("background-idle", [FINISHED]),
        ("waiting-permission", [BLOCKED]),
        ("waiting-question", [BLOCKED]),
        ("background-waiting", [BLOCKED]),
        ("headless-waiting", [BLOCKED]),
        ("parked", []),
        ("spare", []),
    ],
)
def test_each_recorded_claude_status_gives_its_state(sandbox, sample, expected):
    publish(sandbox, sample)
    assert states(take_snapshot(Config())) == expected


def test_a_reused_pid_is_not_the_agent(sandbox):
    publish(sandbox, "waiting-permission", procStart="1", startedAt=1000)
    assert states(take_snapshot(Config())) == []


def test_a_killed_agent_is_gone_before_its_parent_reaps_it(sandbox):
    agent = subprocess.Popen(["sleep", "60"])
    publish(sandbox, "waiting-permission", agent.pid)
    assert states(take_snapshot(Config())) == [BLOCKED]
    agent.kill()
    os.waitid(os.P_PID, agent.pid, os.WEXITED | os.WNOWAIT)
    assert states(take_snapshot(Config())) == []
    agent.wait()


def test_a_status_file_caught_mid_write_keeps_its_state(sandbox):
    path = publish(sandbox, "waiting-permission")
    with Monitor(Config()) as monitor:
        assert states(monitor.snapshot()) == [BLOCKED]
        path.write_text(path.read_text()[:50])
        assert states(monitor.snapshot()) == [BLOCKED]


def test_lock_files_that_nobody_holds_mean_nothing(sandbox):
    shutil.copytree(SAMPLES / "codex/store", sandbox.home / ".codex")
    shutil.copytree(SAMPLES / "copilot/store", sandbox.home / ".copilot")
    locks = sandbox.home / ".codex/thread-writer-locks"
    locks.mkdir()
    (locks / "01a2d74a-ba98-7a62-9678-c4358660a381.lock").touch()
    for folder in (sandbox.home / ".copilot/session-state").iterdir():
        (folder / f"inuse.{os.getpid()}.lock").touch()
        (folder / f"inuse.{os.getpid()}.hold").touch()
    assert set(states(take_snapshot(Config()))) == {State.IDLE}
