"""Bring the index up to date on another core, while a short command starts and does its work."""

import os
import sqlite3
from contextlib import suppress
from typing import Any

from orbit.agents.contract.store import Walk
from orbit.aside import Aside
from orbit.sessions.index.database import Database, default_path
from orbit.sessions.index.sweep import Job, sweep

# Whether the child changed the index, or else the jobs that are too many for it alone.
Outcome = bool | list[tuple[Any, ...]] | None


class Ahead:
    def __init__(self) -> None:
        self._database = Database(default_path())
        # If the backlog is large, the child stays on as one of its workers.
        self._queue = os.pipe()
        self._child = Aside(self._catch_up, self._go_on)

    def has_changed(self, database: Database) -> bool | None:
        """Wait, and tell whether the index has changed. None if it still needs a sweep."""
        outcome = self._child.handed_over()
        if not isinstance(outcome, list):
            for end in self._queue:
                os.close(end)
            return outcome
        from orbit.sessions.index.backlog import Backlog, workers_for

        jobs = [Job(*job) for job in outcome]
        backlog = Backlog(database, jobs, workers_for(jobs) - 1, self._queue, self._child.pid)
        # The backlog now waits for it, or ends it.
        self._child.pid = None
        with suppress(sqlite3.Error):
            if backlog.join():
                return True
        return None

    def join(self) -> None:
        self._child.join()

    def _catch_up(self) -> Outcome:
        os.close(self._queue[1])
        jobs = sweep(self._database.connection, walk := Walk())
        # Warnings, and what a deletion does to marks and summaries, take the caller's own sweep.
        if walk.problems or not all(job.stamp for job in jobs):
            return None
        if not jobs:
            return False
        from orbit.sessions.index.backlog import index_in_batches, is_large

        if is_large(jobs):
            return [tuple(job) for job in jobs]
        index_in_batches(self._database, jobs)
        return True

    def _go_on(self, outcome: Outcome) -> None:
        if isinstance(outcome, list):
            from orbit.sessions.index.backlog import batched, work

            work(self._database, batched([Job(*job) for job in outcome]), self._queue[0])
        elif outcome:
            # The caller would otherwise wait for the disk as it closes the index.
            self._database.connection.execute("PRAGMA wal_checkpoint(PASSIVE)")


_started: list[Ahead] = []


def start() -> None:
    """See `Aside` for when to call this."""
    _started.append(Ahead())


def take() -> Ahead:
    """The one that was started, or else a new one."""
    return _started.pop() if _started else Ahead()
