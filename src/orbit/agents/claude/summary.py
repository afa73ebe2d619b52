"""Ask Claude Code for a summary: no tools, hooks, MCP servers or transcript."""

from collections.abc import Mapping

from orbit.agents.contract.summary import without_refused_model

# It would otherwise retry a failing API for minutes, and the cause would be lost to a time-out.
ENVIRONMENT: Mapping[str, str] = {"CLAUDE_CODE_MAX_RETRIES": "1"}


def arguments() -> list[str]:
    # `--bare` would do as well as `--safe-mode`, but it ignores a subscription's login.
    return [
        *("-p", "--no-session-persistence", "--safe-mode", "--strict-mcp-config"),
        *("--model", "haiku", "--tools", ""),
        *("--system-prompt", "You summarise conversations briefly and accurately."),
    ]


def cause(stdout: str, stderr: str) -> str:
    """An API error is printed where the answer would be."""
    return stdout.strip() or stderr


def fallback(arguments: list[str], cause: str) -> list[str] | None:
    if "unknown option '--safe-mode'" in cause and "--safe-mode" in arguments:
        return [word for word in arguments if word != "--safe-mode"]
    return without_refused_model(arguments, cause)
