"""Take a dashboard's first snapshot on another core, while this one imports Textual."""

from collections.abc import Callable
from typing import Any

from orbit.aside import aside
from orbit.config.settings import Config
from orbit.model import Session, Snapshot

_COLUMNS = Session._fields.index("status")


def glimpse(config: Config) -> Callable[[], Snapshot | None]:
    """Returns a function that waits for it. See `aside` for when this may be called."""
    taken = aside(lambda: _packed(config))

    def snapshot() -> Snapshot | None:
        rows = taken()
        if not rows:
            return None
        return Snapshot(tuple([Session(*r) if type(r) is tuple else _unpickled(r) for r in rows]))

    return snapshot


def _packed(config: Config) -> list[Any]:
    """Nearly all rows are plain, and those load twice as fast as tuples."""
    import pickle

    from orbit.sessions.monitor import Monitor

    with Monitor(config) as monitor:
        rows = monitor.snapshot(sweep=False).sessions
    plain = Session("", "")[_COLUMNS:]
    return [row[:_COLUMNS] if row[_COLUMNS:] == plain else pickle.dumps(row) for row in rows]


def _unpickled(data: bytes) -> Session:
    import pickle

    row: Session = pickle.loads(data)
    return row
