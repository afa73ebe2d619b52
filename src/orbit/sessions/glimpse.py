"""Take a dashboard's first snapshot on another core, while this one imports Textual."""

from collections.abc import Callable
from typing import Any

from orbit.aside import Aside
from orbit.config.settings import Config
from orbit.model import Session, Snapshot

_COLUMNS = Session._fields.index("status")
_WHOLE_ROWS = 50
_PLAIN = Session("", "")[_COLUMNS:]


def glimpse(config: Config) -> Callable[[], Snapshot | None]:
    """Returns a function that waits for it. See `Aside` for when this may be called."""
    taken = Aside(lambda: _packed(config)).result

    def snapshot() -> Snapshot | None:
        rows = taken()
        if not rows:
            return None
        make = tuple.__new__
        return Snapshot(
            tuple([make(Session, r + _PLAIN) if type(r) is tuple else _unpickled(r) for r in rows])
        )

    return snapshot


def _packed(config: Config) -> list[Any]:
    """Nearly all rows are plain, and those load twice as fast as tuples."""
    import pickle

    from orbit.sessions.monitor import Monitor

    with Monitor(config) as monitor:
        rows = monitor.snapshot(sweep=False).sessions
    return [
        _lightened(row) if at >= _WHOLE_ROWS and row[_COLUMNS:] == _PLAIN else pickle.dumps(row)
        for at, row in enumerate(rows)
    ]


def _lightened(row: Session) -> tuple[object, ...]:
    """Last prompts are most of the bytes, and the next snapshot brings them."""
    return *row[: _COLUMNS - 2], None, row.path


def _unpickled(data: bytes) -> Session:
    import pickle

    row: Session = pickle.loads(data)
    return row
