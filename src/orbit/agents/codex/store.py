"""Codex's store: rollouts under `sessions/YYYY/MM/DD`, an archive, and a file of titles."""

import time
from collections.abc import Iterator

from orbit.agents.contract.store import Walk, folder_from

ROLLOUTS = (".jsonl", ".jsonl.zst")
TITLES = "session_index.jsonl"


def root() -> str:
    return folder_from("CODEX_HOME", "~/.codex")


def resume_command(session_id: str) -> tuple[str, ...]:
    return "codex", "resume", session_id


def discover(walk: Walk) -> Iterator[str]:
    home = root()
    walk.watched += [day_folder(time.time()), f"{home}/archived_sessions", f"{home}/{TITLES}"]
    yield f"{home}/{TITLES}"
    yield from _rollouts(f"{home}/sessions", walk, depth=3)
    yield from _rollouts(f"{home}/archived_sessions", walk, depth=3)


def _rollouts(folder: str, walk: Walk, depth: int) -> Iterator[str]:
    for name in walk.names(folder):
        if name.endswith(ROLLOUTS):
            yield f"{folder}/{name}"
        elif depth:
            yield from _rollouts(f"{folder}/{name}", walk, depth - 1)


def day_folder(moment: float) -> str:
    return f"{root()}/sessions/{time.strftime('%Y/%m/%d', time.localtime(moment))}"


def is_time_ordered(identifier: str) -> bool:
    """Whether this is a version 7 UUID, which starts with the time it was made."""
    return len(identifier) == 36 and identifier[14] == "7"


def parent_of(meta: dict[str, object]) -> str | None:
    """The session that a subagent works for, from its rollout's first record. None if it is not
    a subagent; empty if it is one and does not say whose."""
    source = meta.get("source")
    spawn = source.get("subagent") if isinstance(source, dict) else None
    if spawn is None and meta.get("thread_source") != "subagent":
        return None
    spawned = spawn.get("thread_spawn") if isinstance(spawn, dict) else None
    # At any depth, `session_id` names the session at the top.
    candidates = (
        meta.get("session_id"),
        meta.get("parent_thread_id"),
        spawned.get("parent_thread_id") if isinstance(spawned, dict) else None,
    )
    return next((str(found) for found in candidates if found and found != meta.get("id")), "")


def locks_folder() -> str:
    return f"{root()}/thread-writer-locks"


def server_socket() -> str:
    return f"{root()}/app-server-control/app-server-control.sock"
