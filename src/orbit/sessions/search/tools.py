"""Search commands and tool output. They are most of a store, so they are read and not indexed.

Worker processes do the reading: they use every core, and leave a dashboard's own free for keys.
"""

import json
import os
import select
import signal
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

from orbit import agents
from orbit.model import Session
from orbit.sessions.search import worker
from orbit.sessions.search.query import Query, Snippet

# Starting a worker afresh takes about as long as reading this much.
BYTES_PER_WORKER = 100 << 20
# A worker is given this much at a time, so that they all finish together.
BATCH_BYTES = 16 << 20
MAX_WORKERS = 6
# About how many times a packed transcript has shrunk.
PACKING = 10
REPORT_SECONDS = 0.1
_STOPPED_EARLY = "the search of tool output stopped early, so matches may be missing"


class Transcripts(NamedTuple):
    """One session's files, its subagents' included."""

    session: str
    agent: str
    paths: list[str]
    size: int


class Progress(NamedTuple):
    # The share of all the bytes that is read. None once they all are.
    share: float | None
    # The first match in each session, by its id.
    found: dict[str, Snippet]
    problems: tuple[str, ...]


def transcripts_of(db: sqlite3.Connection, sessions: Iterable[Session]) -> list[Transcripts]:
    files: dict[str, dict[str, int]] = {}
    query = "SELECT session, path, offset, size FROM parts JOIN files USING (path)"
    for session, path, offset, size in db.execute(query):
        # A file with no offset is packed, or else is a side file, which has no tool traffic.
        if offset or path.endswith(".zst"):
            files.setdefault(session, {})[path] = offset or PACKING * size
    able = {agent for agent in agents.AGENTS if agents.supports(agent, "conversation")}
    return [
        Transcripts(row.id, row.agent, sorted(own), sum(own.values()))
        for row in sessions
        if row.agent in able and (own := files.get(row.key))
    ]


def scan_tools(
    wanted: list[Transcripts],
    query: Query,
    cancelled: Callable[[], bool] = lambda: False,
    fork: bool = False,
) -> Iterator[Progress]:
    """How things stand, every so often and at the end. The first of `wanted` are read first.

    `fork` starts the workers at once. It is for a process with no thread and no open database.
    """
    total, done = sum(each.size for each in wanted) or 1, 0
    found: dict[str, Snippet] = {}
    problems: list[str] = []
    count = min(os.cpu_count() or 1, MAX_WORKERS, 1 + total // BYTES_PER_WORKER, len(wanted))
    batches, reported = _batches(wanted), time.monotonic()
    with ExitStack() as stack:
        idle = [stack.enter_context(closing(_Worker(fork))) for _ in range(count)]
        # With the size of the batch that each is reading.
        busy: dict[_Worker, int] = {}
        while not cancelled():
            for free, batch in zip(idle, batches, strict=False):
                free.ask(query, batch)
                busy[free] = sum(each.size for each in batch)
            if not busy:
                yield Progress(None, found, tuple(dict.fromkeys(problems)))
                return
            idle = []
            for ready in select.select(list(busy), [], [], REPORT_SECONDS)[0]:
                done += busy.pop(ready)
                if answer := ready.answer():
                    found |= answer[0]
                    problems += answer[1]
                    idle.append(ready)
                else:
                    problems.append(_STOPPED_EARLY)
            if time.monotonic() - reported > REPORT_SECONDS:
                reported = time.monotonic()
                yield Progress(done / total, dict(found), ())


def _batches(wanted: list[Transcripts]) -> Iterator[list[Transcripts]]:
    batch, size = [], 0
    for each in wanted:
        batch.append(each)
        size += each.size
        if size >= BATCH_BYTES or each is wanted[-1]:
            yield batch
            batch, size = [], 0


class _Worker:
    """A process that answers one request at a time."""

    def __init__(self, fork: bool) -> None:
        (requests, asking), (hearing, answers) = os.pipe(), os.pipe()
        self._requests, self._answers = open(asking, "wb"), open(hearing, "rb")  # noqa: SIM115
        try:
            self._pid = self._forked(requests, answers) if fork else _spawned(requests, answers)
        finally:
            os.close(requests)
            os.close(answers)

    def _forked(self, requests: int, answers: int) -> int:
        if pid := os.fork():
            return pid
        try:
            self._hang_up()
            worker.serve(requests, answers)
        finally:
            os._exit(0)

    def fileno(self) -> int:
        return self._answers.fileno()

    def ask(self, query: Query, batch: list[Transcripts]) -> None:
        # If it has died, `answer` tells.
        with suppress(BrokenPipeError):
            self._requests.write(json.dumps([query.text, batch]).encode() + b"\n")
            self._requests.flush()

    def answer(self) -> tuple[dict[str, Snippet], list[str]] | None:
        """The matches and the problems. None if it has died."""
        line = self._answers.readline()
        if not line.endswith(b"\n"):
            return None
        found, problems = json.loads(line)
        return {session: Snippet(*snippet) for session, snippet in found.items()}, problems

    def close(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        self._hang_up()
        os.waitpid(self._pid, 0)

    def _hang_up(self) -> None:
        self._answers.close()
        with suppress(BrokenPipeError):
            self._requests.close()


def _spawned(requests: int, answers: int) -> int:
    streams = [
        (os.POSIX_SPAWN_DUP2, requests, 0),
        (os.POSIX_SPAWN_DUP2, answers, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    command = [sys.executable, "-P", "-m", worker.__name__]
    return os.posix_spawn(sys.executable, command, os.environ, file_actions=streams)
