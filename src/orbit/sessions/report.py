"""Answer a command that reports once, while the stores are swept on another core.

Most often nothing has changed, and an answer worked out from the index as it stands is right.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from orbit.agents.contract.store import Walk
from orbit.aside import aside
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Snapshot
from orbit.sessions.index.database import Database, default_path
from orbit.sessions.index.sweep import Job, sweep

if TYPE_CHECKING:
    from orbit.sessions.monitor import Monitor

T = TypeVar("T")


def report(config: Config, answer: "Callable[[Monitor, Snapshot], T]", hosts: bool = False) -> T:
    """`answer` may be called twice, so it must change nothing. See `aside` for when to call."""
    swept = aside(_sweep)
    from orbit.sessions.monitor import Monitor

    with Monitor(config, hosts=hosts) as monitor:
        early = []
        # It may be asked about a session that is not indexed yet, or is gone.
        with suppress(OrbitError, OSError):
            early.append(answer(monitor, monitor.snapshot(sweep=False)))
        if found := swept():
            jobs, problems, watched = found
            if early and not jobs and not problems:
                return early[0]
            walk = Walk()
            walk.problems, walk.watched = problems, watched
            monitor.catalogue.swept = walk, [Job(*job) for job in jobs]
        return answer(monitor, monitor.snapshot())


def _sweep() -> tuple[list[tuple[Any, ...]], list[str], list[str]]:
    walk = Walk()
    jobs = sweep(Database(default_path()).connection, walk)
    return [tuple(job) for job in jobs], walk.problems, walk.watched
