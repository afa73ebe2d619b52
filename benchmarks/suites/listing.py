"""Indexing and listing, beside fast-resume and ccusage; and the dashboard's list."""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

import psutil

from benchmarks.measure import (
    CCUSAGE,
    FAST_RESUME,
    Figure,
    at_most,
    command,
    corpus,
    cpu_percent,
    options,
    race,
    versus,
)
from benchmarks.screen import Screen
from lab.records import append, prompt
from lab.sandbox import ORBIT, Sandbox

LIST = (ORBIT, "--json")
PEER_LIST = (FAST_RESUME, "--json", "--all")
FRAME = 1000 / 60
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("ready")
Empty().run()
"""


def run() -> Iterator[Figure]:
    for size in ("small", "large", "huge", *(["real"] if options.real else [])):
        with corpus(size) as sandbox:
            yield from first_run(sandbox, size)
            yield from warm(sandbox, size)
            if size == "large":
                yield from after_one_line(sandbox)
                yield from idle(sandbox)
            elif size == "huge":
                yield from dashboard(sandbox)


def forget(sandbox: Sandbox) -> None:
    shutil.rmtree(sandbox.home / ".cache", ignore_errors=True)


def first_run(sandbox: Sandbox, size: str) -> Iterator[Figure]:
    rivals = LIST, PEER_LIST, (CCUSAGE, "session", "--json", "--offline")
    commands = [command(sandbox, *words) for words in rivals]
    # So that no rival pays for bringing the corpus into the page cache.
    commands[0]()
    runs = 3 if size == "huge" else 7
    own, peer, ccusage = race(*commands, runs=runs, before=lambda: forget(sandbox))
    yield versus(f"First run, {size}", own, "fast-resume", peer, 3 if size == "large" else 2)
    yield versus(f"First run, {size}", own, "ccusage", ccusage, 2)
    if size in ("large", "huge"):
        own, peer = (peak_memory(sandbox, words) for words in rivals[:2])
        yield versus("Its peak memory, workers summed", own, "fast-resume", peer, 2, "MiB")


def peak_memory(sandbox: Sandbox, words: tuple[str, ...]) -> float:
    """The largest sum of resident sizes over the process and its children."""
    forget(sandbox)
    process, peak = psutil.Popen(words, env=sandbox.env, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.01)
    return peak / 2**20


def warm(sandbox: Sandbox, size: str) -> Iterator[Figure]:
    rivals = command(sandbox, *LIST), command(sandbox, *PEER_LIST)
    race(*rivals, runs=1)
    if size != "real":
        truth = json.loads((sandbox.home / "truth.json").read_text())["sessions"]
        expected = {row["id"]: row["tokens"] + row["subagent_tokens"] for row in truth}
        assert {row["id"]: row["tokens"] for row in sandbox.rows()} == expected
    own, peer = race(*rivals, runs=15)
    yield versus(f"`--json`, nothing changed, {size}", own, "fast-resume", peer, 2)
    if size == "small":
        floor = command(sandbox, sys.executable, "-c", "import argparse, json, sqlite3")
        own, least = race(rivals[0], floor, runs=15)
        yield versus("The same", own, "Python with argparse, json and sqlite3", least, 1 / 2)


def after_one_line(sandbox: Sandbox) -> Iterator[Figure]:
    path = max(sandbox.home.glob(".claude/projects/*/*.jsonl"), key=lambda p: p.stat().st_size)
    was = path.stat()
    try:
        rivals = command(sandbox, *LIST), command(sandbox, *PEER_LIST)
        own, peer = race(*rivals, before=lambda: append(path, prompt("One more line")))
    finally:
        os.truncate(path, was.st_size)
        os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))
    work = f"`--json` after one line is added to a {was.st_size / 1e6:.0f} MB file, large"
    yield versus(work, own, "fast-resume", peer, 3)


def idle(sandbox: Sandbox) -> Iterator[Figure]:
    sandbox.rows()
    with Screen(sandbox, ORBIT) as screen:
        screen.read_until("▌")
        screen.settle(3)
        # CPU time includes that of any child, and a full minute takes in every periodic job.
        yield at_most("Idle dashboard, large", cpu_percent([screen.process.pid], 60), 0.5, "% CPU")


def dashboard(sandbox: Sandbox) -> Iterator[Figure]:
    def first_frame(text: str, *words: str) -> None:
        with Screen(sandbox, *words) as screen:
            screen.read_until(text)

    own, empty = race(
        lambda: first_frame("▌", ORBIT),
        lambda: first_frame("ready", sys.executable, "-c", EMPTY_APP),
    )
    yield versus("First frame with rows, huge", own, "an empty Textual app", empty, 1 / 1.5)
    with Screen(sandbox, ORBIT) as screen:
        screen.read_until("▌")
        screen.settle(2)
        screen.key("a")
        moves = [screen.key("j") for _ in range(100)]
        screen.key("/")
        words = ("main", "codex", "feat", "work", "the", "retry")
        typed = [screen.key(key) for word in words for key in word + "\x7f" * len(word)]
    yield at_most("Cursor move, 10,000 rows", statistics.median(moves), round(FRAME, 1), "ms")
    yield at_most("Filter key, 10,000 rows", statistics.median(typed), round(FRAME, 1), "ms")
