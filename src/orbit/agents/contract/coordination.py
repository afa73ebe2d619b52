"""How one launch is given orbit's tools, free of prompts: `agents/NAME/coordination.py`.

Everything goes on the command line, so the user's agent config is never written.
"""

from collections.abc import Mapping
from typing import NamedTuple, Protocol, cast

from orbit.agents import capability, supports


class ToolServer(NamedTuple):
    """An MCP server on stdio. Its variables appear in the agent's argv: put no secret there."""

    name: str
    program: str
    args: tuple[str, ...]
    env: dict[str, str]
    # The agent may call these without asking, and no others.
    tools: tuple[str, ...]


class Coordinator(Protocol):
    # The flags for each approval level above `manual` that the agent has.
    APPROVAL: Mapping[str, tuple[str, ...]]

    def tool_arguments(self, server: ToolServer) -> list[str]: ...


def coordinator(agent: str) -> Coordinator | None:
    """None for an agent that takes tool servers from its config files only."""
    if not supports(agent, "coordination"):
        return None
    return cast(Coordinator, capability(agent, "coordination"))
