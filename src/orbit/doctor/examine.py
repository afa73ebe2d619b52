"""Run every check."""

from concurrent.futures import ThreadPoolExecutor

from orbit.agents import AGENTS
from orbit.doctor import programs, setup
from orbit.doctor.check import Check
from orbit.doctor.sessions import check_sessions


def examine() -> list[Check]:
    config, config_checks = setup.check_config()
    with ThreadPoolExecutor(len(AGENTS) + len(config.hosts)) as pool:
        hosts = pool.map(lambda name: programs.check_host(name, config), config.hosts)
        asked = pool.map(lambda agent: programs.check_cli(agent, config), AGENTS)
        # Some CLIs take seconds to tell their version, so the quick checks are made meanwhile.
        first = [*setup.check_updates(config), *config_checks]
        first += [*programs.check_tmux(), *programs.check_git()]
        last = [*setup.check_state_folder(), *setup.check_terminal(config)]
        clis = list(asked)
    installed = [check.name for check in clis if check.detail != programs.NOT_INSTALLED]
    if not installed:
        labels = ", ".join(agent.label for agent in AGENTS.values())
        clis.append(Check("agents", "warn", "no agent is installed", f"install one of {labels}"))
    return [*first, *clis, *check_sessions(config, installed), *hosts, *last]
