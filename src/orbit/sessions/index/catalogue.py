"""The index as the rest of orbit sees it: bring it up to date, and read rows from it."""

import sqlite3
from collections.abc import Iterable
from itertools import starmap
from typing import TYPE_CHECKING

from orbit.agents.contract.store import Walk
from orbit.model import Session
from orbit.sessions.index.database import Database, default_path
from orbit.sessions.index.sweep import Job, check, sweep

if TYPE_CHECKING:
    from orbit.sessions.index.backlog import Backlog

_COLUMNS = "agent, id, title, cwd, branch, model, messages, tokens, modified, last_prompt, path"
# A dashboard reads up to this much itself. More would hold up its next look at live sessions.
FOREGROUND_BYTES = 16 << 20


def listed_ids(db: sqlite3.Connection) -> list[str]:
    return [row[0] for row in db.execute("SELECT id FROM sessions WHERE listed")]


class Catalogue:
    def __init__(self) -> None:
        self.database = Database(default_path())
        # From the last sweep.
        self.walk = Walk()
        self._backlog: Backlog | None = None
        self._delegated: list[Job] = []
        self._rows: dict[str, Session] = {}
        self._revision = 0
        self._generation = 0

    @property
    def db(self) -> sqlite3.Connection:
        """This thread's connection."""
        return self.database.connection

    def update_all(self, wait: bool = True) -> None:
        """Sweep every store. Without `wait`, a large backlog is left to workers: see `progress`."""
        if self._backlog:
            return
        walk = Walk()
        jobs, self.walk = sweep(self.db, walk), walk
        if not jobs:
            return
        from orbit.sessions.index.backlog import Backlog, is_large, weight, workers_for

        # What workers were given and did not do, they would fail at again.
        shareable = not self.database.problem and set(self._delegated).isdisjoint(jobs)
        if shareable and not wait and weight(jobs) > FOREGROUND_BYTES:
            self._backlog = Backlog(self.database, jobs, workers_for(jobs))
            self._delegated = jobs
            return
        if shareable and is_large(jobs):
            if Backlog(self.database, jobs, workers_for(jobs) - 1).join():
                return
            jobs = sweep(self.db, Walk())
        self._index(jobs)

    def update_session(self, agent: str, session_id: str, files: Iterable[str]) -> set[str]:
        """Bring one session up to date. Returns its files: these, and those already indexed."""
        query = "SELECT path FROM parts WHERE session = ? AND path LIKE '%.jsonl'"
        paths = {*files, *(row[0] for row in self.db.execute(query, (session_id,)))}
        self._index(check(self.db, agent, paths))
        return paths

    def _index(self, jobs: list[Job]) -> None:
        if jobs:
            from orbit.sessions.index.backlog import index_in_batches

            index_in_batches(self.database, jobs)

    def progress(self) -> float | None:
        """How far the workers are; None if there are none."""
        share = self._backlog.progress() if self._backlog else None
        if share is None:
            self.close()
        return share

    def close(self) -> None:
        if self._backlog:
            self._backlog.close()
        self._backlog = None

    def rows(self) -> dict[str, Session]:
        """Every listed session, by id. The dictionary is the catalogue's: do not change it."""
        if self._generation != self.database.generation:
            self._rows, self._revision, self._generation = {}, 0, self.database.generation
        query = "SELECT coalesce(max(revision), 0), total(listed) FROM sessions"
        self.db.execute("BEGIN")
        with self.db as db:
            revision, count = db.execute(query).fetchone()
            self._rows |= self._since(self._revision)
            if len(self._rows) != count:
                self._rows = self._since(0)
        self._revision = revision
        return self._rows

    def rows_of(self, ids: Iterable[str]) -> dict[str, Session]:
        """Those of these sessions that are listed."""
        import json

        return self._listed("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def _since(self, revision: int) -> dict[str, Session]:
        return self._listed("revision > ?", revision)

    def _listed(self, condition: str, value: object) -> dict[str, Session]:
        query = f"SELECT {_COLUMNS} FROM sessions WHERE {condition} AND listed"
        return {row.id: row for row in starmap(Session, self.db.execute(query, (value,)))}

    def row(self, session_id: str) -> Session | None:
        """One session, even if it has no conversation yet."""
        query = f"SELECT {_COLUMNS} FROM sessions WHERE id = ?"
        return next(starmap(Session, self.db.execute(query, (session_id,))), None)

    def problems(self) -> list[str]:
        query = "SELECT path, problem FROM files WHERE problem IS NOT NULL"
        files = [f"cannot read {path}: {problem}" for path, problem in self.db.execute(query)]
        own = [self.database.problem] if self.database.problem else []
        return list(dict.fromkeys(own + self.walk.problems + files))
