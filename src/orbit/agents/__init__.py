"""The agents that orbit knows. No code outside this package branches on an agent's name.

Each agent is a package with one module per capability. `contract/` says what each must offer.
"""

import os
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from orbit.errors import OrbitError


class Agent(NamedTuple):
    # Also its package, and the command that starts it.
    name: str
    label: str
    # Two letters that stand in for its logo.
    tag: str
    colour: str


AGENTS = {
    agent.name: agent
    for agent in (
        Agent("claude", "Claude Code", "cl", "#d97757"),
        Agent("codex", "Codex", "cx", "#10a37f"),
        Agent("copilot", "Copilot CLI", "cp", "#9a7bf0"),
        Agent("gemini", "Gemini CLI", "gm", "#4796e3"),
        Agent("opencode", "OpenCode", "oc", "#d4709f"),
    )
}


def named(name: str) -> Agent:
    if name not in AGENTS:
        raise OrbitError(f"unknown agent {name!r}; choose from {', '.join(AGENTS)}")
    return AGENTS[name]


@cache
def capability(agent: str, module: str) -> Any:
    """One of an agent's modules, imported on first use so that a listing pays for no more."""
    return import_module(f"{__name__}.{named(agent).name}.{module}")


def supports(agent: str, module: str) -> bool:
    return os.path.exists(os.path.join(__path__[0], named(agent).name, f"{module}.py"))
