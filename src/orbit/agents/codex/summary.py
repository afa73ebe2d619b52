"""Ask Codex for a summary. It has no one switch for its tools, so each is turned off."""

import re
import tomllib
from collections.abc import Mapping

from orbit.agents.codex.store import root
from orbit.agents.contract.summary import without_refused_model
from orbit.files import open_regular

ENVIRONMENT: Mapping[str, str] = {}

# Some models are offered `exec` whatever is set. Without its host it runs nothing.
_FEATURES = (
    *("shell_tool", "code_mode_host", "multi_agent", "goals", "view_image"),
    *("hooks", "apps", "plugins"),
)
_SETTINGS = (
    *("web_search=disabled", "agents.enabled=false", "notify=[]"),
    # The user's own effort is chosen for harder work.
    "model_reasoning_effort=low",
    # These spare some 23 kB of instructions on how to code.
    "instructions=You summarise conversations briefly and accurately.",
    "skills.include_instructions=false",
)


def arguments() -> list[str]:
    servers = [f"mcp_servers.{name}.enabled=false" for name in _mcp_servers()]
    return [
        *("exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
        *("--color", "never", "--model", "gpt-6-luna"),
        *(f"--disable={feature}" for feature in _FEATURES),
        *(f"--config={setting}" for setting in (*_SETTINGS, *servers)),
        "-",
    ]


def _mcp_servers() -> list[str]:
    try:
        with open_regular(f"{root()}/config.toml") as file:
            return list(tomllib.loads(file.read().decode("utf-8-sig")).get("mcp_servers", ()))
    except (OSError, ValueError, TypeError):
        # Codex says what is wrong with its own config.
        return []


def cause(stdout: str, stderr: str) -> str:
    """Standard error repeats the whole question before it gives the error."""
    errors = re.findall(r"^error\b:?(.*(?:\n(?!error\b).*){0,3})", stderr, re.I | re.M)
    return str(errors[-1]) if errors else stderr.strip().rpartition("\n")[2]


def fallback(arguments: list[str], cause: str) -> list[str] | None:
    if unknown := re.search(r"Unknown feature flag: (\w+)", cause):
        refused = f"--disable={unknown[1]}"
    elif unknown := re.search(r"(?:configuration field|\sin) `(\w+)", cause):
        refused = f"--config={unknown[1]}"
    else:
        return without_refused_model(arguments, cause)
    fewer = [word for word in arguments if not word.startswith(refused)]
    return fewer if fewer != arguments else None
