"""Search commands and tool output. They are most of a store, so they are read and not indexed.

Worker processes do the reading: they use every core, and leave a dashboard's own free for keys.
"""

import json
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import NamedTuple

from orbit.model import Session
from orbit.sessions.search.query import Query, Snippet

# Starting a worker takes about as long as reading this much.
BYTES_PER_WORKER = 100 << 20
MAX_WORKERS = 6
# About how many times a packed transcript has shrunk.
PACKING = 10
REPORT_SECONDS = 0.1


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
        # A file with no offset is packed, or else is a side file that will not be read.
        files.setdefault(session, {})[path] = offset or PACKING * size * path.endswith(".zst")
    return [
        Transcripts(row.id, row.agent, sorted(own), sum(own.values()))
        for row in sessions
        if (own := files.get(row.key))
    ]


def scan_tools(
    wanted: list[Transcripts], query: Query, cancelled: Callable[[], bool] = lambda: False
) -> Iterator[Progress]:
    """How things stand, every so often and at the end. The first of `wanted` are read first."""
    total, done = sum(each.size for each in wanted) or 1, 0
    found: dict[str, Snippet] = {}
    problems: list[str] = []
    # The workers' lines, and an empty one as each ends.
    lines: SimpleQueue[bytes] = SimpleQueue()
    with ExitStack() as stack:
        shares = _shares(wanted, total)
        workers = [_start_worker(stack, query, share, lines) for share in shares]
        running, reported = len(workers), time.monotonic()
        while running:
            if cancelled():
                return
            with suppress(Empty):
                if line := lines.get(timeout=REPORT_SECONDS):
                    size, session, snippet, unreadable = json.loads(line)
                    done, problems = done + size, problems + unreadable
                    found |= {session: Snippet(*snippet)} if snippet else {}
                else:
                    running -= 1
            if time.monotonic() - reported > REPORT_SECONDS:
                reported = time.monotonic()
                yield Progress(done / total, dict(found), ())
        if any([worker.wait() for worker in workers]):  # noqa: C419 - wait for all
            problems.append("the search of tool output stopped early, so matches may be missing")
    yield Progress(None, found, tuple(problems))


def _shares(wanted: list[Transcripts], total: int) -> list[list[Transcripts]]:
    """About as many bytes for each worker."""
    count = min(os.cpu_count() or 1, MAX_WORKERS, 1 + total // BYTES_PER_WORKER, len(wanted))
    shares: list[list[Transcripts]] = [[] for _ in range(count)]
    loads = [0] * count
    for each in wanted:
        lightest = loads.index(min(loads))
        shares[lightest].append(each)
        loads[lightest] += each.size
    return shares


def _start_worker(
    stack: ExitStack, query: Query, share: list[Transcripts], lines: SimpleQueue[bytes]
) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", "orbit.sessions.search.worker"]
    pipe = subprocess.PIPE
    worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    stack.callback(worker.wait)
    stack.callback(worker.kill)

    def converse() -> None:
        assert worker.stdin and worker.stdout
        with suppress(BrokenPipeError), worker.stdin:
            worker.stdin.write(json.dumps([query.text, share]).encode())
        with worker.stdout:
            for line in worker.stdout:
                if line.endswith(b"\n"):
                    lines.put(line)
        lines.put(b"")

    Thread(target=converse, daemon=True).start()
    return worker
