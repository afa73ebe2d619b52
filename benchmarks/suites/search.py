"""Search beside ripgrep and fast-resume, search as one types, the reader, summaries and marks."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from statistics import median

import psutil

from benchmarks.measure import (
    BARE_PYTHON,
    FAST_RESUME,
    STORES,
    Figure,
    at_most,
    command,
    corpus,
    race,
    versus,
)
from benchmarks.screen import Screen
from lab import records, traffic
from lab.sandbox import ORBIT, Sandbox
from orbit.agents import AGENTS

FRAME = 1000 / 60


def run() -> Iterator[Figure]:
    with corpus("large") as sandbox:
        yield from beside_ripgrep(sandbox, "large", runs=21)
        yield from beside_fast_resume(sandbox)
        yield from in_tools(sandbox)
        yield from as_one_types(sandbox, "large", frames=3)
        yield from on_one_session(sandbox)
    with corpus("huge") as sandbox:
        yield from beside_ripgrep(sandbox, "huge", runs=5)
        yield from as_one_types(sandbox, "huge", frames=6)
    with Sandbox() as sandbox:
        yield from reader(sandbox)


def needles(sandbox: Sandbox, *places: str) -> list[dict]:
    truth = json.loads((sandbox.home / "truth.json").read_text())
    return [needle for needle in truth["needles"] if needle["place"] in places]


def exactly_found(wanted: list[dict], rows_for: Callable[[str], list[dict]]) -> int:
    """How many needles give the sessions that they were planted in, and no other."""
    return sum({row["id"] for row in rows_for(n["query"])} == set(n["sessions"]) for n in wanted)


def search(sandbox: Sandbox, *flags: str) -> Callable[[str], list[dict]]:
    return lambda query: json.loads(sandbox.orbit("search", "--json", *flags, query).stdout)


def all_of(work: str, found: int, wanted: list[dict], *peer: object) -> Figure:
    return Figure(work, found, "needles", f"all {len(wanted)}", found == len(wanted), *peer)


def ripgrep(sandbox: Sandbox, query: str) -> Callable[[], object]:
    return command(sandbox, "rg", "-ilF", query, *(f"{store}/" for store in STORES))


def beside_ripgrep(sandbox: Sandbox, size: str, runs: int) -> Iterator[Figure]:
    wanted = needles(sandbox, "prompt", "reply", "vendor")
    yield all_of(f"needles found exactly, {size}", exactly_found(wanted, search(sandbox)), wanted)
    rare = wanted[0]["query"]
    ours = command(sandbox, ORBIT, "search", "--json", rare)
    floor = command(sandbox, sys.executable, "-c", "import argparse, json, sqlite3, stringzilla")
    mine, theirs, least = race(ours, ripgrep(sandbox, rare), floor, runs=runs)
    yield versus(f"search for a rare word, {size}", mine, "`rg -ilF`", theirs, 2)
    if size == "large":
        yield versus("the same", mine, "Python with the libraries that it needs", least, 1 / 2)


def beside_fast_resume(sandbox: Sandbox) -> Iterator[Figure]:
    wanted, words = needles(sandbox, "prompt", "reply"), (FAST_RESUME, "--json", "--all")
    sandbox.run(*words)
    for name, query in (("rare", wanted[0]["query"]), ("common", "the")):
        ours = command(sandbox, ORBIT, "search", "--json", query)
        mine, theirs = race(ours, command(sandbox, *words, query))
        yield versus(f"search for a {name} word, large", mine, "fast-resume", theirs, 1)
    right = exactly_found(wanted, lambda q: json.loads(sandbox.run(*words, q).stdout)["sessions"])
    found = exactly_found(wanted, search(sandbox))
    yield all_of("prose needles found exactly, large", found, wanted, "fast-resume", right)


def in_tools(sandbox: Sandbox) -> Iterator[Figure]:
    wanted = needles(sandbox, "tool_output", "vendor")
    found = exactly_found(wanted, search(sandbox, "--tools"))
    yield all_of("needles found exactly with `--tools`, large", found, wanted)
    query = wanted[0]["query"]
    ours = command(sandbox, ORBIT, "search", "--tools", query)
    mine, theirs = race(ours, ripgrep(sandbox, query), runs=5)
    yield versus("search with `--tools`, large", mine, "`rg -ilF`", theirs, 2)


def as_one_types(sandbox: Sandbox, size: str, frames: int) -> Iterator[Figure]:
    """Each key changes the list's title, which names the query only once its results are there."""
    with Screen(sandbox, ORBIT) as screen:
        screen.read_until("SESSIONS")
        screen.settle(2)
        results = []
        for needle in needles(sandbox, "prompt", "reply")[:4]:
            screen.key("f")
            for length, letter in enumerate(needle["query"], 1):
                results.append(timed(screen, letter, f"“{needle['query'][:length]}”"))
            screen.key("\x03")
        yield at_most(f"key to results, {size}", median(results), round(frames * FRAME), "ms")
        slow = sorted(results)[len(results) * 9 // 10]
        yield at_most(f"key to results, {size}, 90th percentile", slow, round(frames * FRAME), "ms")
        # With ctrl+t, the workers that search tool output have just started as each key comes.
        screen.key("\x14")
        echoes = []
        for letter in "αβγδεζηθι":
            time.sleep(0.35)
            echoes.append(timed(screen, letter, letter))
        work = f"key to echo during a search of tools, {size}"
        yield at_most(work, median(echoes), round(FRAME, 1), "ms")


def on_one_session(sandbox: Sandbox) -> Iterator[Figure]:
    """The summary's command answers at once, which leaves orbit's own share of the time."""
    tables = (f'[summary.{agent}]\ncommand = ["echo", "The gist."]\n' for agent in AGENTS)
    sandbox.write_config("".join(tables))
    rows = [row for row in sandbox.rows() if row["agent"] == "claude"]
    key = sorted(rows, key=lambda row: row["messages"])[len(rows) // 2]["id"]
    for verb, *rest in (
        ("show",),
        ("summary", "--rebuild"),
        ("summary", "--cached"),
        ("pin",),
        ("rename", "Mine"),
        ("hide",),
    ):
        ours, bare = race(command(sandbox, ORBIT, verb, key, *rest), command(sandbox, *BARE_PYTHON))
        work = f"`{' '.join(['orbit', verb, 'ID', *rest])}`, large"
        yield versus(work, ours, "`python -c pass`", bare, 1 / 8)
    with Screen(sandbox, ORBIT) as screen:
        screen.read_until("SESSIONS")
        screen.settle(2)
        for work, steps in (
            ("summarise", [("js", "The gist.")]),
            ("pin or unpin", [("P", "Pinned,"), ("P", "Unpinned.")]),
            ("rename", [("ex\r", "Renamed."), ("e\x15\r", "own title")]),
            ("hide, or copy the id,", [("jh", "Hidden."), ("y", "clipboard")]),
        ):
            taken = [timed(screen, keys, until) for _ in range(5) for keys, until in steps]
            yield at_most(f"{work} in the dashboard, large", median(taken), 100, "ms")


def timed(screen: Screen, keys: str, until: str) -> float:
    start = time.perf_counter()
    screen.press(keys)
    screen.read_until(until)
    taken = 1000 * (time.perf_counter() - start)
    screen.settle()
    return taken


def reader(sandbox: Sandbox) -> Iterator[Figure]:
    def turn(n: int) -> bytes:
        return (
            records.prompt(f"Why does build {n} fail?")
            + records.reply(f"The **linker** lacks symbol {n}:\n\n- see `main.c`\n- and the flags")
            + traffic.command("make", "cc -O2 -c module.c -o module.o\n" * 300)
        )

    turns = map(turn, range(100_000_000 // len(turn(9999))))
    path = records.save(sandbox.home, *turns, records.reply("Finis"))
    size = f"{path.stat().st_size / 1e6:.0f} MB"
    sandbox.orbit("--json")
    with Screen(sandbox, ORBIT) as screen:
        screen.read_until("SESSIONS")
        screen.settle(2)
        memory = psutil.Process(screen.process.pid).memory_info
        before, start = memory().rss, time.perf_counter()
        screen.press("v")
        screen.read_until("300 lines")
        opened = time.perf_counter()
        screen.press("G")
        screen.read_until("Finis")
        yield at_most(f"open a {size} transcript", 1000 * (opened - start), 200, "ms")
        yield at_most(f"reach the end of {size}", time.perf_counter() - start, 2, "s")
        yield at_most(f"memory to read {size}", (memory().rss - before) / 1e6, 150, "MB")
        screen.settle(0.3)
        pages = [screen.key("b") for _ in range(21)]
        yield at_most("a page in the reader", median(pages), round(3 * FRAME), "ms")
        screen.press("/linker\r")
        screen.settle(1)
        matches = [screen.key("n") for _ in range(21)]
        yield at_most("the next match in the reader", median(matches), round(3 * FRAME), "ms")
