"""Turn a series of snapshots into the rows that changed."""

from collections.abc import Callable, Iterator
from typing import Literal

from orbit.model import Session, Snapshot

Event = Literal["present", "changed", "removed"]


class Changes:
    def __init__(self, dormant: Callable[[Session], Session | None] = lambda _: None) -> None:
        """`dormant` gives the row of a session that has left the snapshots but still exists."""
        self._dormant = dormant
        self._before: dict[str, Session] | None = None

    def since_last(self, snapshot: Snapshot) -> Iterator[tuple[Event, Session]]:
        """Every row of the first snapshot is "present"."""
        before, now = self._before, {row.key: row for row in snapshot.sessions}
        self._before = now
        for key, row in (before or {}).items():
            if key not in now:
                resting = self._dormant(row)
                yield ("changed", resting) if resting else ("removed", row)
        for key, row in now.items():
            if before is None:
                yield "present", row
            elif before.get(key) != row:
                yield "changed", row
