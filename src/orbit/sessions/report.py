"""Answer a command that reports once, while the stores are swept on another core.

Most often nothing has changed, and an answer worked out from the index as it stands is right.
"""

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
        early = []
        # It may be asked about a session that is not indexed yet, or is gone.
        with suppress(OrbitError, OSError):
            early.append(answer(monitor, monitor.snapshot(sweep=False)))
        changed = sweep.has_changed(monitor.catalogue.database)
        try:
            if early and changed is False:
                return early[0]
            return answer(monitor, monitor.snapshot(sweep=changed is None))
        finally:
            # Only the last to close the index folds its log in.
            sweep.join()
