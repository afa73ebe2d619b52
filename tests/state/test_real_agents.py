"""Each scenario on each real CLI, started in a terminal that orbit knows nothing about."""

import pytest

from lab.agents import MANNERS, start_agent
from lab.scenarios import Watcher, play_all
from lab.waiting import eventually


@pytest.mark.parametrize("name", MANNERS)
def test_the_state_is_true_in_every_scenario(lab, name):
    agent = start_agent(lab, name, lab.project())
    with Watcher(lab, name, agent) as watcher:
        play_all(watcher)
    assert not watcher.false_alarms
    killed = watcher.rows[0]

    # Resumed by hand, it is live again before any prompt, and the old request is over.
    words = lab.row(killed.id)["resume"].split()[1:]
    if name != "codex-shared":
        start_agent(lab, name, lab.project(), *words)
        eventually(lambda: lab.row(killed.id)["state"] == "finished", explain=lab.rows)
        assert [row["id"] for row in lab.rows() if row["running"]] == [killed.id]
