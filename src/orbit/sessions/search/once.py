"""Search the prose for a command that reports once. Only the rows that it needs are fetched."""

import sqlite3
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from orbit.config.settings import Config
from orbit.model import Snapshot
from orbit.records import kept
from orbit.sessions.filters import Filter
from orbit.sessions.index.catalogue import listed_ids
from orbit.sessions.monitor import Monitor
from orbit.sessions.report import report
from orbit.sessions.search.prose import scan
from orbit.sessions.search.query import Query, Snippet

if TYPE_CHECKING:
    from orbit.sessions.search.tools import Transcripts


class Searched(NamedTuple):
    # It may lack the dormant sessions that do not match.
    snapshot: Snapshot
    found: dict[str, Snippet]
    # Every session's.
    keys: list[str]
    # With `tools`, what is left to look through.
    unread: "list[Transcripts]"


def search_once(config: Config, query: Query, narrowed: Filter, tools: bool) -> Searched:
    found: dict[str, Snippet] = {}

    def needed(db: sqlite3.Connection) -> Iterable[str]:
        found.clear()
        # Each page is read once, and filling a cache of the usual size takes a tenth of the time.
        (usual,) = db.execute("PRAGMA cache_size").fetchone()
        db.execute("PRAGMA cache_size = 8")
        found.update(scan(db, query))
        # This connection may go on to index a backlog.
        db.execute(f"PRAGMA cache_size = {usual}")
        return listed_ids(db) if tools else [*found, *kept.sessions()]

    def answer(db: sqlite3.Connection, snapshot: Snapshot) -> Searched:
        # Listing a pinned session brings back the lines that its transcript has lost.
        found.update(scan(db, query, [row.id for row in snapshot.sessions if row.pinned]))
        keys = [row.key for row in snapshot.sessions]
        if not tools:
            return Searched(snapshot, found, keys + listed_ids(db), [])
        from orbit.sessions.search.tools import transcripts_of

        rest = [row for row in narrowed.apply(snapshot.sessions) if row.id not in found]
        return Searched(snapshot, found, keys, transcripts_of(db, rest))

    def ask(monitor: Monitor, snapshot: Snapshot) -> Searched:
        return monitor.query(lambda db: answer(db, snapshot))

    return report(config, ask, only=needed)
