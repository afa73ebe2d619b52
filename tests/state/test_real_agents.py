"""Each scenario on each real CLI, started in a terminal that orbit knows nothing about."""

import pytest

from lab.agents import MANNERS, start_agent
from lab.scenarios import SCENARIOS, Watcher


@pytest.mark.parametrize("name", MANNERS)
def test_the_state_is_true_in_every_scenario(lab, name):
    agent = start_agent(lab, name, lab.project())
    with Watcher(lab, name, agent) as watcher:
        for scenario in SCENARIOS:
            if name in scenario.agents:
                scenario.play(watcher)
        assert watcher.checked
