"""Find the files that differ from what the index has read. It only lists folders and stats."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from orbit.agents import AGENTS
from orbit.agents.contract.store import Walk, stat_for, store
from orbit.files import Stamp
from orbit.records import kept


class Job(NamedTuple):
    agent: str
    path: str
    # None if the file is gone.
    stamp: Stamp | None
    # About how many bytes are unread.
    backlog: int = 0


def sweep(db: sqlite3.Connection, walk: Walk) -> list[Job]:
    """Compare every store with the index."""
    known = {row[0]: row[1:] for row in db.execute("SELECT path, size, mtime, inode FROM files")}
    jobs = []
    for agent in AGENTS:
        paths = kept.with_stand_ins(agent, store(agent).discover(walk))
        jobs += _changed(agent, paths, known, walk)
    return jobs + [Job("", path, None) for path in known]


def check(db: sqlite3.Connection, agent: str, paths: Iterable[str]) -> list[Job]:
    """Compare only these files."""
    query = "SELECT size, mtime, inode FROM files WHERE path = ?"
    readable = [path for path in paths if _is_text(path)]
    known = {path: row for path in readable if (row := db.execute(query, (path,)).fetchone())}
    present = [path for path in readable if not kept.is_superseded(agent, path)]
    return _changed(agent, present, known, Walk()) + [Job("", path, None) for path in known]


def _changed(agent: str, paths: Iterable[str], known: dict[str, Stamp], walk: Walk) -> list[Job]:
    """Takes each path that exists out of `known`."""
    jobs, stat = [], stat_for(agent)
    for path in paths:
        try:
            status = stat(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            walk.refused(path, error)
            continue
        now, before = (status.st_size, status.st_mtime_ns, status.st_ino), known.pop(path, None)
        if now == before:
            continue
        if not _is_text(path):
            walk.problems.append(f"cannot read {path}: its name is not UTF-8")
            continue
        appended = before and before[2] == now[2] and before[0] < now[0]
        jobs.append(Job(agent, path, now, now[0] - before[0] if before and appended else now[0]))
    return jobs


def _is_text(path: str) -> bool:
    return path.isascii() or path == path.encode(errors="replace").decode()
