"""Query an agent's own SQLite database without changing anything beside it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import quote

from orbit.files import open_regular


@contextmanager
def read_only(path: str) -> Iterator[sqlite3.Connection]:
    """Raises OSError, or ValueError if the database is damaged."""
    open_regular(path).close()
    # Even a read-only connection creates a missing write-ahead log, which `immutable` does not.
    # But `immutable` ignores a log that is there, and with it the newest rows.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"file:{quote(os.fsencode(path))}?{mode}", uri=True)) as db:
            db.text_factory = lambda text: text.decode(errors="replace")
            yield db
    except sqlite3.Error as error:
        raise ValueError(str(error)) from None
