"""How long a rest has to last before `wait` believes it."""

import os
import time

import pytest

from lab import records, standin
from orbit.actions import wait as waiting
from orbit.config.settings import Config
from orbit.model import Session, Snapshot, State, Status
from orbit.sessions.monitor import Monitor


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    return taken


def test_no_gap_between_queued_prompts_passes_for_the_end(monkeypatch, pauses):
    states = [State.FINISHED, State.WORKING] * 3 + [State.FINISHED] * 2
    rows = [
        Session("claude", "id", messages=number, status=Status(state, where="orbit"))
        for number, state in enumerate(states)
    ]
    snapshots = (Snapshot((row,), (), None) for row in rows)
    monkeypatch.setattr(Monitor, "snapshot", lambda *_, **__: next(snapshots))
    monkeypatch.setattr(Monitor, "quiet_for", lambda _: 0)

    assert waiting.wait(rows[:1], Config(), None) == rows[-1:]
    assert pauses == [waiting.HOLD] * 7


@pytest.mark.parametrize("has_just_rested", [False, True])
def test_a_rest_that_has_lasted_is_not_waited_out_again(sandbox, pauses, has_just_rested):
    session = records.session(sandbox.home, "Work").stem
    standin.publish(session)
    sandbox.rows()
    for path in sandbox.home.rglob("*"):
        os.utime(path, (0, 0))
    if has_just_rested:
        # The transcript is old, as after a slow Stop hook. The signal's time is yet to come, so
        # that no delay in this test can age it.
        os.utime(sandbox.home / f".claude/sessions/{os.getpid()}.json", (2**32, 2**32))
    pauses.clear()

    [row] = waiting.wait([Session("claude", session)], Config(), None)

    assert row.status.state is State.FINISHED
    assert sum(pauses) == waiting.HOLD * has_just_rested
