"""Summary commands that orbit's Go versions wrote into config files.

Left in force, they would pin flags and models that the agents' CLIs have since dropped.
"""

from collections.abc import Sequence

from orbit.config.settings import Config

_HAIKU = ("--model", "claude-haiku-4-5-20251001", "--allowed-tools", "")
_READ_ONLY = ("--sandbox", "read-only", "--skip-git-repo-check")
COMMANDS = (
    ("claude", "-p", "--no-session-persistence", *_HAIKU),
    ("claude", "-p", *_HAIKU),
    ("codex", "exec", "--ephemeral", *_READ_ONLY),
    ("codex", "exec", "--model", "gpt-5-mini", *_READ_ONLY),
    ("copilot", "-p", "-s", "--no-ask-user", "--available-tools", ""),
)


def is_retired(agent: str, command: Sequence[object]) -> bool:
    # Under another agent's table, the same words are the user's own choice.
    return tuple(command) in COMMANDS and command[0] == agent


def without_retired(config: Config) -> Config:
    """`config` less those commands, which a read-only file still holds."""
    by_agent = {
        agent: table._replace(command=()) if is_retired(agent, table.command) else table
        for agent, table in config.summary.by_agent.items()
    }
    return config._replace(summary=config.summary._replace(by_agent=by_agent))
