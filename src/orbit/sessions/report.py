"""Answer a command that reports once, while the stores are swept on another core.

Most often nothing has changed, and an answer worked out from the index as it stands is right.
"""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Snapshot
from orbit.sessions.index import ahead

if TYPE_CHECKING:
    from orbit.sessions.monitor import Choice, Monitor

T = TypeVar("T")


def report(
    config: Config,
    answer: "Callable[[Monitor, Snapshot], T]",
    hosts: bool = False,
    only: "Choice | None" = None,
) -> T:
    """`answer` may be called twice, so it must change nothing. See `Aside` for when to call this,
    and `Monitor` for `hosts` and `only`."""
    sweep = ahead.take()
    from orbit.sessions.monitor import Monitor

    with Monitor(config, hosts=hosts, only=only) as monitor:
        early, version = [], monitor.query(_version)
        # It may be asked about a session that is not indexed yet, or is gone.
        with suppress(OrbitError, OSError):
            early.append(answer(monitor, monitor.snapshot(sweep=False)))
        changed = sweep.has_changed(monitor.catalogue.database)
        try:
            # The sweep also finds nothing to do if another orbit has just done it.
            if early and changed is False and monitor.query(_version) == version:
                return early[0]
            return answer(monitor, monitor.snapshot(sweep=changed is None))
        finally:
            # Only the last to close the index folds its log in.
            sweep.join()


def _version(db: sqlite3.Connection) -> int:
    """Differs once another process has written to the index."""
    return int(db.execute("PRAGMA data_version").fetchone()[0])
