"""A wave's journal: every message in order, each inbox, and the state that follows from them.

It is one SQLite file, which the host and the verbs write in turn.
"""

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from orbit.errors import OrbitError
from orbit.records.rosters import Clock, Json, State

VERSION = 1
_PAGE_CHARS = 256 * 1024
_SCHEMA = (
    "CREATE TABLE log (seq INTEGER PRIMARY KEY, at REAL NOT NULL, message TEXT NOT NULL)",
    "CREATE TABLE mail (inbox TEXT, seq INTEGER, PRIMARY KEY (inbox, seq)) WITHOUT ROWID",
    "CREATE TABLE state (kind TEXT, key TEXT, record TEXT NOT NULL, PRIMARY KEY (kind, key))",
    "CREATE TABLE learnings (number INTEGER PRIMARY KEY, id TEXT UNIQUE, record TEXT NOT NULL)",
)
_UPSERT = (
    "INSERT INTO state VALUES (?, ?, ?)"
    " ON CONFLICT (kind, key) DO UPDATE SET record = excluded.record"
)
_encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


class Entry(NamedTuple):
    seq: int
    at: float
    # The message as readers get it, in JSON.
    text: str

    @property
    def wire(self) -> str:
        return f'{{"seq":{self.seq},"timestamp_unix_secs":{int(self.at)},"message":{self.text}}}'


class Journal:
    def __init__(self, path: str) -> None:
        self.path = path
        self._state: State | None = None
        self._version = 0
        # The folder is not made here: a late message must not bring back a purged wave.
        with self._explained():
            if not os.path.exists(path):
                self._create()
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None)
            self._db.execute("PRAGMA synchronous = FULL")
            # The log is written once and read in order. Caching more of it would only grow us.
            self._db.execute("PRAGMA cache_size = -256")
            if self._value("PRAGMA user_version") > VERSION:
                raise OrbitError(f"{path} was written by a newer orbit; run `orbit update`")

    def _create(self) -> None:
        """Build the file aside, so that no process ever opens half a journal."""
        folder = os.open(os.path.dirname(self.path), os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            if os.path.exists(self.path):
                return
            draft, now = f"{self.path}.new", time.time()
            os.close(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
            db = sqlite3.connect(draft)
            db.executescript(f"BEGIN; {';'.join(_SCHEMA)}; PRAGMA user_version = {VERSION}; COMMIT")
            with db:
                clock = _encode(Clock(int(now * 1000), now))
                db.execute("INSERT INTO state VALUES (?, '', ?)", (Clock.__name__, clock))
            db.execute("PRAGMA journal_mode = WAL")
            db.close()
            os.rename(draft, self.path)
            os.fsync(folder)
        finally:
            os.close(folder)

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise OrbitError(f"cannot use the wave's journal {self.path}: {error}") from None

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def _value(self, query: str) -> int:
        return int(self._rows(query)[0][0] or 0)

    def _records(self, kind: str) -> dict[str, list[Any]]:
        rows = self._rows("SELECT key, record FROM state WHERE kind = ?", kind)
        return {key: json.loads(record) for key, record in rows}

    def read(self) -> State:
        """The state now. It is read again only after another process has written."""
        version = self._value("PRAGMA data_version")
        if self._state is None or version != self._version:
            self._state, self._version = State(self._records), version
        return self._state

    @contextmanager
    def writing(self) -> Iterator[State]:
        """One transaction. When it ends, all that was appended or changed is on disk."""
        self._rows("BEGIN IMMEDIATE")
        try:
            state = self.read()
            yield state
            with self._explained():
                self._store(state)
                self._db.execute("COMMIT")
        except BaseException:
            self._state = None
            self._db.rollback()
            raise
        self._ring()

    def _store(self, state: State) -> None:
        for kind, table in state.loaded.items():
            if not table.changed:
                continue
            kept = [(kind, key, _encode(table[key])) for key in table.changed if key in table]
            self._db.executemany(_UPSERT, kept)
            for key in table.changed.difference(table):
                self._db.execute("DELETE FROM state WHERE kind = ? AND key = ?", (kind, key))
            table.changed.clear()

    @property
    def bell_path(self) -> str:
        """A FIFO that the host listens to, so that it need not poll for others' writes."""
        return os.path.join(os.path.dirname(self.path), "bell")

    def _ring(self) -> None:
        # It fails when no host runs, or when the host has yet to answer earlier rings.
        with suppress(OSError):
            bell = os.open(self.bell_path, os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(bell, b".")
            finally:
                os.close(bell)

    def append(self, entries: Iterable[Entry], mail: Iterable[tuple[str, int]]) -> None:
        with self._explained():
            self._db.executemany("INSERT INTO log VALUES (?, ?, ?)", entries)
            self._db.executemany("INSERT INTO mail VALUES (?, ?)", mail)

    def drop_inbox(self, inbox: str) -> None:
        self._rows("DELETE FROM mail WHERE inbox = ?", inbox)

    def last_seq(self) -> int:
        return self._value("SELECT max(seq) FROM log")

    def pages(self, since: int, inbox: str | None = None) -> Iterator[list[Entry]]:
        """The log or one inbox, from after `since` to its present end, a little at a time."""
        query = "SELECT seq, at, message FROM log WHERE seq > ?1 AND seq <= ?2 ORDER BY seq"
        if inbox is not None:
            query = (
                "SELECT seq, at, message FROM mail JOIN log USING (seq)"
                " WHERE inbox = ?3 AND mail.seq > ?1 AND mail.seq <= ?2 ORDER BY mail.seq"
            )
        end = self.last_seq()
        while since < end:
            page, size = [], 0
            with self._explained():
                rows = self._db.execute(query, (since, end, *([] if inbox is None else [inbox])))
                for row in rows:
                    page.append(Entry._make(row))
                    if (size := size + len(row[2])) > _PAGE_CHARS:
                        break
                rows.close()
            if not page:
                return
            yield page
            since = page[-1].seq

    def entries(self, since: int, limit: int = 1000, inbox: str | None = None) -> list[Json]:
        """Up to `limit` entries after `since`, as `/log` gives them."""
        found: list[Json] = []
        for page in self.pages(since, inbox):
            found += (json.loads(entry.wire) for entry in page[: limit - len(found)])
            if len(found) == limit:
                break
        return found

    def keep_learning(self, record: Json) -> bool:
        """False if a record with its id is already kept."""
        query = "INSERT OR IGNORE INTO learnings (id, record) VALUES (?, ?)"
        self._rows(query, record["id"], json.dumps(record))
        return self._value("SELECT changes()") > 0

    def learnings(self, since: int = 0) -> dict[int, Json]:
        query = "SELECT number, record FROM learnings WHERE number > ? ORDER BY number"
        return {number: json.loads(record) for number, record in self._rows(query, since)}
