"""Read what is new in a file, and store it."""

import os
import sqlite3
from io import BufferedReader
from typing import NamedTuple
from unicodedata import normalize
from zlib import crc32

import msgspec

from orbit.agents.contract.store import stat_for
from orbit.agents.contract.transcript import Message, Part, Transcript, reader
from orbit.agents.lines import Lines, is_compressed, opened
from orbit.files import Stamp, open_regular
from orbit.sessions.index.database import Database
from orbit.sessions.index.merging import merge, unpack
from orbit.sessions.index.sweep import Job

CHECKED_BYTES = 2048
_MARKS = {"user": b"\0u", "assistant": b"\0a"}


class FileRow(NamedTuple):
    size: int
    mtime: int
    inode: int
    offset: int = 0
    checksum: int = 0
    problem: str | None = None


class Packed(NamedTuple):
    """A part, ready to be stored."""

    part: Part
    data: bytes
    prose: list[bytes]


class Reading(NamedTuple):
    job: Job
    # The row that this reading builds on, and the one that replaces it.
    before: FileRow | None
    after: FileRow | None
    resumed: bool = False
    parts: tuple[Packed, ...] = ()


def index_files(database: Database, jobs: list[Job], in_haste: bool = False) -> None:
    """Read these files and store them in one transaction, so a crash loses only this batch."""
    rows = _rows(database.connection, jobs)
    readings = [_read(database.connection, job, rows.get(job.path)) for job in jobs]
    with database.writing(in_haste) as db:
        rows = _rows(db, jobs)
        touched: set[str] = set()
        fresh: dict[str, Part] = {}
        for reading in readings:
            # If the row has moved on, another orbit has read this file meanwhile.
            if reading.after != reading.before == rows.get(reading.job.path):
                touched |= _store(db, reading)
                if len(reading.parts) == 1:
                    fresh[reading.job.path] = reading.parts[0].part
        merge(db, touched, fresh)
    if any(reading.before and not reading.after for reading in readings):
        # The log would go on holding the text of a transcript that the user has deleted.
        database.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _rows(db: sqlite3.Connection, jobs: list[Job]) -> dict[str, FileRow]:
    query = "SELECT files.* FROM json_each(?) CROSS JOIN files ON files.path = value"
    wanted = msgspec.json.encode([job.path for job in jobs]).decode()
    return {row[0]: FileRow(*row[1:]) for row in db.execute(query, (wanted,))}


def _read(db: sqlite3.Connection, job: Job, before: FileRow | None) -> Reading:
    if (stamp := job.stamp) is None:
        return Reading(job, before, None)
    try:
        if before:
            # The sweep is a moment old, and a later state of the file may have been read since.
            status = stat_for(job.agent)(job.path)
            stamp = status.st_size, status.st_mtime_ns, status.st_ino
            if before[:3] == stamp:
                return Reading(job, before, before)
        transcript = reader(job.agent).begin(job.path)
        if transcript is None:
            whole = reader(job.agent).read_whole(job.path)
            parts = tuple(_packed(part, [_prose(said)]) for part, said in whole)
        elif is_compressed(job.path):
            with opened(job.path) as lines:
                parts = (_packed(transcript, _feed(transcript, lines)),)
        else:
            return _read_on(db, job, stamp, before, transcript)
        return Reading(job, before, FileRow(*stamp), parts=parts)
    except FileNotFoundError:
        return Reading(job, before, None)
    except OSError as error:
        # No stamp is kept, as a change of permissions would not show in it.
        return Reading(job, before, FileRow(0, 0, 0, problem=error.strerror or str(error)))
    except ValueError as error:
        return Reading(job, before, FileRow(*stamp, problem=str(error)))


def _read_on(
    db: sqlite3.Connection, job: Job, stamp: Stamp, before: FileRow | None, transcript: Transcript
) -> Reading:
    with open_regular(job.path) as file:
        offset = 0
        grew = before and before.inode == stamp[2] and before.size < stamp[0]
        if before and grew and before.offset and before.checksum == _checksum(file, before.offset):
            saved = db.execute("SELECT data FROM parts WHERE path = ?", (job.path,)).fetchone()
            if saved:
                transcript, offset = unpack(saved[0], type(transcript)), before.offset
        file.seek(offset)
        prose = _feed(transcript, lines := Lines(file))
        after = FileRow(*stamp, lines.offset, _checksum(file, lines.offset))
    return Reading(job, before, after, offset > 0, (_packed(transcript, prose),))


def _checksum(file: BufferedReader, offset: int) -> int:
    """Of the first and last bytes read. They differ if the file was rewritten, not added to."""
    size = min(offset, CHECKED_BYTES)
    return crc32(os.pread(file.fileno(), size, 0) + os.pread(file.fileno(), size, offset - size))


def _feed(transcript: Transcript, lines: Lines) -> list[bytes]:
    """Returns the prose, in pieces: SQLite refuses a value of a gigabyte."""
    prose = []
    for stretch in lines.stretches():
        said: list[Message] = []
        transcript.feed(stretch, said)
        prose.append(_prose(said))
    return prose


def _prose(said: list[Message]) -> bytes:
    pieces: list[bytes] = []
    for role, text in said:
        pieces += _MARKS[role], normalize("NFC", text.replace("\0", " ")).encode("utf-8", "replace")
    return b"".join(pieces)


def _packed(part: Part, prose: list[bytes]) -> Packed:
    searched = list(filter(None, prose)) if part.kind == "conversation" else []
    return Packed(part, msgspec.msgpack.encode(part), searched)


def _store(db: sqlite3.Connection, reading: Reading) -> set[str]:
    """Returns the sessions that changed."""
    path, agent = reading.job.path, reading.job.agent
    if reading.after:
        db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", (path, *reading.after))
    else:
        db.execute("DELETE FROM files WHERE path = ?", (path,))
    query = "SELECT session, data FROM parts WHERE path = ?"
    old = dict(db.execute(query, (path,))) if reading.before else {}
    changed = set()
    for part, data, texts in reading.parts:
        if not part.session or (old.pop(part.session, None) == data and not texts):
            continue
        changed.add(part.session)
        row = (path, part.session, agent, part.kin or None, data)
        db.execute("REPLACE INTO parts VALUES (?, ?, ?, ?, ?)", row)
        if reading.before and not reading.resumed:
            db.execute("DELETE FROM prose WHERE session = ? AND path = ?", (part.session, path))
        for text in texts:
            db.execute("INSERT INTO prose VALUES (?, ?, ?)", (part.session, path, text))
    for session in old:
        # Its copies now count what it no longer does.
        changed.update(
            copy
            for (copy,) in db.execute(
                "SELECT session FROM parts WHERE kin IN"
                " (SELECT kin FROM parts WHERE path = ? AND session = ?)",
                (path, session),
            )
        )
        db.execute("DELETE FROM parts WHERE session = ? AND path = ?", (session, path))
        db.execute("DELETE FROM prose WHERE session = ? AND path = ?", (session, path))
    return changed | old.keys()
