"""OpenCode's store: one SQLite database. Each session in it is a "file", `DATABASE#SESSION`.

The database also holds credentials. Only the tables that make up sessions are ever queried.
"""

import errno
import os
import time
from collections.abc import Iterator
from functools import lru_cache

from orbit import files
from orbit.agents.contract.store import Version, Walk, folder_from

# Only for sharing out the work of indexing.
_TYPICAL_BYTES = 200_000
_SETTLING = 1.0
# Every change to a session is counted in `event_sequence`. Older versions have no count, or leave
# it empty, and there the newest message stands for the session.
_COUNTED = "(SELECT seq FROM event_sequence WHERE aggregate_id = session.id)"
_LAST_MESSAGE = """(
    SELECT max(
        time_updated, (SELECT coalesce(max(time_updated), 0) FROM part WHERE message_id = m.id))
    FROM message m WHERE session_id = session.id ORDER BY time_created DESC LIMIT 1)"""


def data_folder() -> str:
    return f"{folder_from('XDG_DATA_HOME', '~/.local/share')}/opencode"


def root() -> str:
    return os.path.join(data_folder(), os.environ.get("OPENCODE_DB") or "opencode.db")


def resume_command(session_id: str) -> tuple[str, ...]:
    return "opencode", "--session", session_id


def path_of(session_id: str) -> str:
    return f"{root()}#{session_id}"


def changing_files() -> tuple[str, str]:
    """New rows change only the write-ahead log."""
    return root(), f"{root()}-wal"


def discover(walk: Walk) -> Iterator[str]:
    walk.watched += changing_files()
    try:
        yield from map(path_of, _versions(root()))
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        walk.refused(root(), error)


def stat(path: str) -> Version:
    database, _, session_id = path.rpartition("#")
    if version := _versions(database).get(session_id):
        return version
    raise FileNotFoundError(errno.ENOENT, "No such session", path)


def _versions(database: str) -> dict[str, Version]:
    os.stat(database)
    stamps = files.stamp(database), files.stamp(f"{database}-wal")
    # A commit shows in the stamps before it can be read, and one in the same clock tick as the last
    # may not show at all. So a fresh answer is asked for again once the writing has settled.
    written = max((found[1] for found in stamps if found), default=0) / 1e9
    return _read_versions(database, stamps, abs(time.time() - written) > _SETTLING)


@lru_cache(maxsize=1)
def _read_versions(database: str, *_unless_changed: object) -> dict[str, Version]:
    from orbit.agents.databases import read_only

    try:
        with read_only(database) as db:
            tables = {row[0] for row in db.execute("SELECT name FROM sqlite_master")}
            if "session" not in tables:
                return {}
            count = _COUNTED if "event_sequence" in tables else "NULL"
            rows = db.execute(
                f"SELECT id, time_updated, coalesce({count}, {_LAST_MESSAGE}, 0) FROM session"
            )
            return {
                session: Version(_TYPICAL_BYTES, int(updated) * 1_000_000, int(changes))
                for session, updated, changes in rows
            }
    except (ValueError, TypeError) as error:
        raise OSError(errno.EIO, str(error), database) from None
