"""Turn a series of snapshots into the rows that changed."""

from collections.abc import Callable, Iterator
from typing import Literal

from orbit.model import DORMANT, Session, Snapshot

Event = Literal["present", "changed", "removed"]


class Changes:
    def __init__(self, indexed: Callable[[Session], Session | None] | None = None) -> None:
        """With `indexed`, which looks a session up, a row is followed only while it is live."""
        self._indexed = indexed
        self._before: dict[str, Session] | None = None

    def since_last(self, snapshot: Snapshot) -> Iterator[tuple[Event, Session]]:
        """Every row of the first snapshot is "present"."""
        before, listed = self._before, {row.key: row for row in snapshot.sessions}
        now = listed
        if self._indexed:
            now = {key: row for key, row in listed.items() if row.status is not DORMANT}
        self._before = now
        for key, row in (before or {}).items():
            if key not in now:
                resting = listed.get(key) or self._dormant(row)
                yield ("changed", resting) if resting else ("removed", row._replace(status=DORMANT))
        for key, row in now.items():
            if before is None:
                yield "present", row
            elif before.get(key) != row:
                yield "changed", row

    def _dormant(self, row: Session) -> Session | None:
        known = self._indexed(row) if self._indexed and not row.host else None
        return known if known and known.path else None
