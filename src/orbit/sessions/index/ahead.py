"""Bring the index up to date on another core, while a short command starts and does its work."""

import os
from collections.abc import Callable

from orbit.aside import aside

_started: list[Callable[[], bool | None]] = []


def start() -> None:
    """See `aside` for when to call this. A second call does nothing."""
    if not _started:
        _started.append(aside(_catch_up))


def has_changed() -> bool | None:
    """Wait, and tell whether the index has changed. None if it still needs a sweep."""
    return _started.pop()()


def _catch_up() -> bool | None:
    from orbit.agents.contract.store import Walk
    from orbit.sessions.index.database import Database, default_path
    from orbit.sessions.index.sweep import sweep

    database, walk = Database(default_path()), Walk()
    if not os.path.exists(database.path):
        return None
    jobs = sweep(database.connection, walk)
    # Warnings, and what a deletion does to marks and summaries, take the caller's own sweep.
    if walk.problems or not all(job.stamp for job in jobs):
        return None
    if not jobs:
        return False
    from orbit.sessions.index.backlog import is_large
    from orbit.sessions.index.indexing import index

    if is_large(jobs):
        return None
    index(database, jobs)
    return True
