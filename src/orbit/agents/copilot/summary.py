"""Ask Copilot CLI for a summary. It always records a session: the scratch folder hides that."""

import json
from collections.abc import Mapping

from orbit.agents.contract.summary import without_refused_model
from orbit.agents.copilot.store import root
from orbit.files import open_regular

ENVIRONMENT: Mapping[str, str] = {}


def arguments() -> list[str]:
    return [
        *("--silent", "--no-custom-instructions", "--disable-builtin-mcps"),
        *(f"--disable-mcp-server={name}" for name in _mcp_servers()),
        # No tool is called "none". An empty list would leave them all on.
        *("--available-tools=none", "--model", "gpt-6-luna"),
    ]


def _mcp_servers() -> list[str]:
    """They would be started even though none of their tools is offered."""
    try:
        with open_regular(f"{root()}/mcp-config.json") as file:
            return list(json.load(file)["mcpServers"])
    except (OSError, ValueError, LookupError, TypeError):
        return []


def cause(stdout: str, stderr: str) -> str:
    return stderr.strip() or stdout


def fallback(arguments: list[str], cause: str) -> list[str] | None:
    return without_refused_model(arguments, cause)
