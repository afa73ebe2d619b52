"""OpenCode's live state. Its log says which sessions a process has open and when it asks for a
permission; its database says the rest."""

import os
import sqlite3
import time
from typing import TYPE_CHECKING

from orbit.agents.contract.live import FileProbe, Signal
from orbit.agents.opencode import store

if TYPE_CHECKING:
    from orbit.agents.opencode.log import Log, Run
    from orbit.agents.running import Finder, Instance

SOURCE = "log and database"
# A call that was made before a request for permission, and has shown no sign of work since.
_HELD = """
SELECT 1 FROM part WHERE message_id IN (
    SELECT id FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT 5)
AND json_valid(data) AND json_extract(data, '$.state.status') = 'running'
AND json_extract(data, '$.state.metadata') IS NULL
AND json_extract(data, '$.state.time.start') BETWEEN ? AND ?
"""
_AT_WORK = """
SELECT 1 FROM (SELECT data FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT 1)
WHERE json_valid(data) AND coalesce(json_extract(data, '$.time.completed') > ?, 1)
"""
# A turn's next step starts within this many seconds of the last.
_BETWEEN_STEPS = 2
# The log and the database are written a little apart, in either order.
_SLACK = 0.1


def is_opencode(arguments: list[str]) -> bool:
    return os.path.basename(arguments[0]).lstrip(".") in ("opencode", "opencode.exe")


class Probe(FileProbe):
    def __init__(self) -> None:
        self._readers: tuple[Finder, Log] | None = None

    def look(self, watch: set[str]) -> list[Signal]:
        watch.update(store.changing_files())
        # A running OpenCode keeps the write-ahead log there.
        if not all(map(os.path.exists, store.changing_files())):
            return []
        from orbit.agents.databases import read_only
        from orbit.agents.opencode import log
        from orbit.agents.running import Finder

        finder, lines = self._readers = self._readers or (Finder(is_opencode), log.Log())
        if not (instances := finder.instances()):
            return []
        watch.add(log.path())
        runs = lines.runs_of(instances)
        try:
            with read_only(store.root()) as db:
                return [s for i in instances for s in _signals(db, i, runs.get(i.pid) or log.Run())]
        except (OSError, ValueError):
            return []  # The sweep of the store reports it.


def _signals(db: sqlite3.Connection, instance: "Instance", run: "Run") -> list[Signal]:
    from orbit.agents.opencode.database import top_session

    named = instance.option("--session", "-s") if instance.option("--fork") is None else None
    families: dict[str, list[str]] = {}
    for session_id in {*run.sessions, *([named] if named else [])}:
        if top := top_session(db, session_id):
            families.setdefault(top, []).append(session_id)
    current = max(families, key=lambda top: run.sessions.get(top, 0), default=None)
    lately = (time.time() - _BETWEEN_STEPS) * 1000
    signals = []
    for top, members in families.items():
        # It holds on to a session that it has moved on from only until that turn is over.
        if top != current and not db.execute(_AT_WORK, (top, lately)).fetchone():
            continue
        files = tuple(map(store.path_of, {top, *members}))
        signal = Signal(top, instance.pid, run.began or instance.started, SOURCE, files=files)
        if not run.began and instance.may_be_starting:
            signal = signal._replace(activity="starting")
        window = instance.started * 1000, (run.asked + _SLACK) * 1000
        if run.asked and any(db.execute(_HELD, (each, *window)).fetchone() for each in members):
            signal = signal._replace(activity="blocked", reason="permission", since=run.asked)
        signals.append(signal)
    return signals
