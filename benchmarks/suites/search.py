"""Search beside ripgrep and fast-resume, search as one types, and opening the reader."""

import json
import os
import statistics
import time
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.measure import FAST_RESUME, STORES, Figure, at_most, command, corpus, race, versus
from benchmarks.screen import Screen
from lab import records, traffic
from lab.sandbox import ORBIT, Sandbox

FRAME = 1000 / 60


def run() -> Iterator[Figure]:
    with corpus("large") as sandbox:
        yield from from_the_shell(sandbox, "large", runs=11, beside_fast_resume=True)
        yield from in_tools(sandbox)
        yield from as_one_types(sandbox)
    with corpus("huge") as sandbox:
        # fast-resume would take half a minute to index this one.
        yield from from_the_shell(sandbox, "huge", runs=3, beside_fast_resume=False)
    with Sandbox() as sandbox:
        yield from reader(sandbox)


def needles(sandbox: Sandbox, *places: str) -> list[dict]:
    truth = json.loads((sandbox.home / "truth.json").read_text())
    return [needle for needle in truth["needles"] if needle["place"] in places]


def ripgrep(sandbox: Sandbox, query: str):
    return command(sandbox, "rg", "-ilF", query, *(f"{store}/" for store in STORES))


def from_the_shell(
    sandbox: Sandbox, size: str, runs: int, beside_fast_resume: bool
) -> Iterator[Figure]:
    wanted = needles(sandbox, "prompt", "reply", "vendor")
    exact = 0
    for needle in wanted:
        rows = json.loads(sandbox.orbit("search", "--json", needle["query"]).stdout)
        exact += {row["id"] for row in rows} == set(needle["sessions"])
    figure = Figure(f"needles found exactly, {size}", exact, "needles", f"all {len(wanted)}", False)
    rare = wanted[0]["query"]
    ours = command(sandbox, ORBIT, "search", "--json", rare)
    mine, theirs = race(ours, ripgrep(sandbox, rare), runs=runs)
    yield versus(f"search for a rare word, {size}", mine, "rg -ilF", theirs, 2)
    peer = {}
    if beside_fast_resume:
        words = FAST_RESUME, "--json", "--all"
        sandbox.run(*words)
        for name, query in (("rare", rare), ("common", "the")):
            ours = command(sandbox, ORBIT, "search", "--json", query)
            mine, theirs = race(ours, command(sandbox, *words, query), runs=runs)
            yield versus(f"search for a {name} word, {size}", mine, "fast-resume", theirs, 1)
        listed = (json.loads(sandbox.run(*words, n["query"]).stdout)["sessions"] for n in wanted)
        found = [{row["id"] for row in rows} for rows in listed]
        right = sum(ids == set(n["sessions"]) for ids, n in zip(found, wanted, strict=True))
        peer = {"peer": "fast-resume", "peer_value": right}
    yield replace(figure, met=exact == len(wanted), **peer)


def in_tools(sandbox: Sandbox) -> Iterator[Figure]:
    query = needles(sandbox, "tool_output")[0]["query"]
    [taken] = race(command(sandbox, ORBIT, "search", "--tools", query), runs=3)
    yield at_most("search with --tools, large", taken / 1000, 3, "s")


def as_one_types(sandbox: Sandbox) -> Iterator[Figure]:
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
        yield at_most("key to results, large", statistics.median(results), 3 * FRAME, "ms")
        # With ctrl+t, the search of tool output is still running as each key comes.
        screen.key("\x14")
        echoes = []
        for letter in "αβγδεζηθι":
            time.sleep(0.5)
            echoes.append(timed(screen, letter, letter))
        yield at_most("key to echo during a search", statistics.median(echoes), FRAME, "ms")


def timed(screen: Screen, keys: str, until: str) -> float:
    start = time.perf_counter()
    os.write(screen._outer, keys.encode())
    screen.read_until(until)
    taken = 1000 * (time.perf_counter() - start)
    screen.settle()
    return taken


def reader(sandbox: Sandbox) -> Iterator[Figure]:
    turn = (
        records.prompt("Why does the build fail?")
        + records.reply("The **linker** lacks a symbol:\n\n- see `main.c`\n- and the flags")
        + traffic.command("make", "cc -O2 -c module.c -o module.o\n" * 300)
    )
    path = records.save(sandbox.home, turn * (100_000_000 // len(turn)), records.reply("Finis"))
    sandbox.orbit("--json")
    with Screen(sandbox, ORBIT) as screen:
        screen.read_until("SESSIONS")
        screen.settle(2)
        size = f"{path.stat().st_size / 1e6:.0f} MB"
        start = time.perf_counter()
        yield at_most(f"open a {size} transcript", timed(screen, "v", "300 lines"), 200, "ms")
        timed(screen, "G", "Finis")
        yield at_most(f"reach the end of {size}", time.perf_counter() - start, 2, "s")
