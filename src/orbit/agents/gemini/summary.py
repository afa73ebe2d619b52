"""Ask Gemini CLI for a summary. It always records a session: the scratch folder hides that."""

import os
from collections.abc import Mapping

from orbit.agents.contract.summary import without_refused_model

# It refuses to run unattended in a folder that it does not trust. This one is orbit's, and empty.
ENVIRONMENT: Mapping[str, str] = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}


def arguments() -> list[str]:
    return [
        f"--policy={os.path.join(os.path.dirname(__file__), 'no-tools.toml')}",
        # No extension or server is called "none". An empty list would leave them all on.
        *("--extensions=none", "--allowed-mcp-server-names=none", "--model", "flash-lite"),
    ]


def cause(stdout: str, stderr: str) -> str:
    errors = [line for line in stderr.splitlines() if "Error" in line]
    return errors[0] if errors else stderr.strip() or stdout


def fallback(arguments: list[str], cause: str) -> list[str] | None:
    return without_refused_model(arguments, cause)
