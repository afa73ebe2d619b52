"""A repository's config runs no command until the user has seen that command and trusted it."""

from collections.abc import Iterator
from typing import Any

from orbit import paths
from orbit.records import documents

VERSION = 1
Table = dict[str, Any]
# A setting's place in the file, such as ("worktree", "setup").
Key = tuple[str, ...]


def _path() -> str:
    return paths.state("trusted-repositories.json")


def _leaves(table: Table, above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, name))
        else:
            yield (*above, name), value


def _needs_trust(key: Key, value: object) -> bool:
    match key:
        case ("clis", _, "command") | ("clis", _, "approval_args", _) | ("worktree", "setup"):
            return bool(value)
        case ("supervisor", "agent_approval"):
            return value != "manual"
        # The orchestrator is told to run these.
        case ("supervisor", name):
            return name.endswith("_command") and bool(value)
    return False


def untrusted(repo_path: str, table: Table) -> dict[Key, str]:
    """The settings in a repository's file that need trust, and lack it at their present value."""
    asked = {key: value for key, value in _leaves(table) if _needs_trust(key, value)}
    if not asked:
        return {}
    granted = documents.read(_path(), VERSION).get(repo_path, [])
    return {key: value for key, value in asked.items() if [*key, value] not in granted}


def grant(repo_path: str, settings: dict[Key, str]) -> None:
    with documents.editing(_path(), VERSION) as document:
        document.setdefault(repo_path, []).extend([*key, value] for key, value in settings.items())


def revoke(repo_path: str) -> None:
    with documents.editing(_path(), VERSION) as document:
        document.pop(repo_path, None)


def describe(path: str, settings: dict[Key, str]) -> list[str]:
    lines = (f"  {'.'.join(key)} = {value!r}" for key, value in settings.items())
    return [f"{path} asks to run:", *lines]
