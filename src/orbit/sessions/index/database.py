"""The index's file: its schema, its write lock, and what happens when it cannot be used."""

import os
import sqlite3
from _thread import _local
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from zlib import crc32

from orbit import paths
from orbit.agents import AGENTS
from orbit.agents.contract.store import store
from orbit.files import create_private, locked, names_in, stamp
from orbit.sessions.index import haste

# Raise this when the schema or a reader changes: the index is then built afresh.
VERSION = 1

SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    path TEXT PRIMARY KEY, size INTEGER, mtime INTEGER, inode INTEGER,
    offset INTEGER, checksum INTEGER, problem TEXT) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_with_problems ON files (problem) WHERE problem IS NOT NULL;

CREATE TABLE IF NOT EXISTS parts (
    path TEXT, session TEXT, agent TEXT, kin TEXT, data BLOB, UNIQUE (path, session));
CREATE INDEX IF NOT EXISTS parts_by_session ON parts (session);
CREATE INDEX IF NOT EXISTS parts_by_kin ON parts (kin) WHERE kin IS NOT NULL;

-- Prompts and replies in NFC, in order. Each starts with a zero byte and then "u" or "a".
CREATE TABLE IF NOT EXISTS prose (session TEXT, path TEXT, text BLOB);
CREATE INDEX IF NOT EXISTS prose_by_session ON prose (session);

-- A changed row gets a new revision, so a reader can fetch only what it has not seen.
CREATE TABLE IF NOT EXISTS sessions (
    revision INTEGER PRIMARY KEY AUTOINCREMENT, listed INTEGER,
    agent TEXT, id TEXT UNIQUE, title TEXT, cwd TEXT, branch TEXT, model TEXT,
    messages INTEGER, tokens INTEGER, modified REAL, last_prompt TEXT, path TEXT);
CREATE TABLE IF NOT EXISTS details (id TEXT PRIMARY KEY, json TEXT);
"""

_SIDE_FILES = ("", "-wal", "-shm")


class Database:
    """Gives each thread its own connection. Any call may raise sqlite3.Error: see `recover`."""

    def __init__(self, path: str) -> None:
        self.path = path
        # Why the index is being kept in memory, if it is.
        self.problem: str | None = None
        # Goes up whenever the content may have been replaced.
        self.generation = 0
        self._inode: int | None = None
        self._threads = _local()
        self._keeper: sqlite3.Connection | None = None

    @property
    def connection(self) -> sqlite3.Connection:
        if getattr(self._threads, "generation", None) != self.generation:
            self._threads.connection = self._in_memory() if self.problem else self._on_disk()
            self._threads.generation = self.generation
        connection: sqlite3.Connection = self._threads.connection
        return connection

    def close(self) -> None:
        """Close this thread's connection. The last to close folds the log into the file; a log
        that is left has to be read through by every later command."""
        if getattr(self._threads, "generation", None) is not None and not self.problem:
            self._threads.connection.close()
            self._threads.generation = None

    def follow(self) -> None:
        """Move on to the file now at `path`, if ours was deleted or rebuilt by another orbit."""
        if self._inode and not self.problem and self._inode != _inode(self.path):
            self._inode = None
            self.generation += 1

    @contextmanager
    def writing(self, in_haste: bool = False) -> Iterator[sqlite3.Connection]:
        """A transaction. SQLite's own wait for a lock sleeps in long steps; this one does not."""
        db = self.connection
        with self._locked(), (haste.hastily if in_haste else haste.with_care)(db):
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield db

    def recover(self, error: sqlite3.Error, again: bool) -> None:
        """Rebuild a damaged index. If that cannot help, or did not, carry on in memory."""
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        damaged = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
        if code in damaged and not again:
            with suppress(OSError, sqlite3.Error), self._locked():
                if self._inode == _inode(self.path):
                    _remove(self.path)
        else:
            self.problem = f"cannot write {self.path} ({error}); indexing in memory for now"
        self._inode = None
        self.generation += 1

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with ExitStack() as stack:
            if not self.problem:
                with _as_database_error():
                    stack.enter_context(locked(f"{self.path}.lock"))
            yield

    def _on_disk(self) -> sqlite3.Connection:
        if not os.path.exists(self.path):
            with self._locked(), _as_database_error():
                if not os.path.exists(self.path):
                    _create(self.path)
        self._inode = _inode(self.path)
        db = sqlite3.connect(self.path, timeout=30, isolation_level=None)
        # A power cut can lose the last writes, which are read again, but not damage the file.
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
        if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            with self._locked():
                db.executescript(
                    "PRAGMA page_size = 16384; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;"
                    f"BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;"
                    "PRAGMA synchronous = NORMAL"
                )
        haste.check(db)
        return db

    def _in_memory(self) -> sqlite3.Connection:
        name = f"file:index{id(self)}-{self.generation}?mode=memory&cache=shared"
        db = self._keeper = sqlite3.connect(name, uri=True, isolation_level=None)
        db.executescript(f"PRAGMA read_uncommitted = ON; {SCHEMA}")
        return db


def default_path() -> str:
    """Each set of stores has its own index, so that shells set up differently do not clash."""
    roots = ":".join(store(agent).root() for agent in AGENTS)
    return paths.cache(f"index-{VERSION}-{crc32(os.fsencode(roots)):08x}.db")


def _inode(path: str) -> int | None:
    return found[2] if (found := stamp(path)) else None


def _create(path: str) -> None:
    # A log left by a deleted index must not be replayed into the new one.
    _remove(path)
    folder = os.path.dirname(path)
    for name in names_in(folder):
        if name.startswith("index-") and not name.startswith(f"index-{VERSION}-"):
            _remove(f"{folder}/{name}")
    os.close(create_private(path))


def _remove(path: str) -> None:
    for suffix in _SIDE_FILES:
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)


@contextmanager
def _as_database_error() -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        error = sqlite3.OperationalError(cause.strerror)
        error.sqlite_errorcode = sqlite3.SQLITE_CANTOPEN
        raise error from cause
