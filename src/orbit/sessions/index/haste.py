"""Let a large backlog be written without waiting for the disk.

Only a power cut can damage such writes. So the index first gets a mark, on disk, that names this
boot, and one that is found with another boot's mark is built afresh. The next ordinary write takes
the mark off. Hold the index's write lock for all but `check`.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from zlib import crc32


def check(db: sqlite3.Connection) -> None:
    if (mark := _mark(db)) and mark != _this_boot():
        raise sqlite3.DatabaseError("the machine stopped before the index was known to be on disk")


@contextmanager
def hastily(db: sqlite3.Connection) -> Iterator[None]:
    if _mark(db) or _is_on_disk(db, _this_boot()):
        db.execute("PRAGMA synchronous = OFF")
    else:
        db.execute("PRAGMA application_id = 0")
    try:
        yield
        # What stayed in the log would be waited for when the index is closed.
        db.execute("PRAGMA wal_checkpoint(PASSIVE)")
    finally:
        db.execute("PRAGMA synchronous = NORMAL")


@contextmanager
def with_care(db: sqlite3.Connection) -> Iterator[None]:
    if (mark := _mark(db)) and _is_on_disk(db, mark):
        db.execute("PRAGMA application_id = 0")
    yield


def _mark(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA application_id").fetchone()[0])


def _is_on_disk(db: sqlite3.Connection, mark: int) -> bool:
    """Write a mark, and wait for the whole file to reach the disk. A reader can prevent that."""
    db.execute(f"PRAGMA application_id = {mark}")
    busy, logged, copied = db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    return not busy and logged == copied


@cache
def _this_boot() -> int:
    from orbit.processes import boot_id

    return crc32(boot_id().encode()) >> 1 | 1
