"""`orbit usage` beside ccusage: the same totals, and the time. Then the dashboard's view."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from statistics import median

from benchmarks.measure import CCUSAGE, Figure, at_most, command, corpus, race, versus
from benchmarks.screen import Screen
from benchmarks.suites.search import timed
from lab.sandbox import ORBIT, Sandbox

COPILOT_MODEL = "claude-sonnet-4.5"
OURS = (ORBIT, "usage", "--json")
THEIRS = (CCUSAGE, "daily", "--json", "--offline")


def run() -> Iterator[Figure]:
    for size, runs in (("large", 5), ("huge", 1)):
        with corpus(size) as sandbox:
            yield from cross_check(sandbox, size)
            mine, peer = race(command(sandbox, *OURS), command(sandbox, *THEIRS), runs=runs)
            yield versus(f"usage once indexed, {size}", mine, "ccusage", peer, 10)
            yield from view(sandbox, size)
            if size == "large":
                yield first_run(sandbox)


def cross_check(sandbox: Sandbox, size: str) -> Iterator[Figure]:
    ours, theirs = (json.loads(sandbox.run(*words).stdout) for words in (OURS, THEIRS))
    counts: Counter[tuple[str, str]] = Counter()
    for row in (row for day in theirs["daily"] for row in day["modelBreakdowns"]):
        model = row.pop("modelName")
        counts.update({(model, kind): value for kind, value in row.items()})
    apart = abs(ours["total"]["tokens"] - theirs["totals"]["totalTokens"])
    for row in ours["models"]:
        kinds = {
            "inputTokens": row["input"] - row["cache_read"] - row["cache_write"],
            "outputTokens": row["output"],
            "cacheReadTokens": row["cache_read"],
            "cacheCreationTokens": row["cache_write"],
        }
        apart += sum(abs(count - counts[row["model"], kind]) for kind, count in kinds.items())
    work = f"tokens apart from ccusage's, in all and by model and kind, {size}"
    yield at_most(work, apart, 0, "tokens")
    # The corpus gives Copilot a model name of its own, and a total for each run. ccusage prices
    # such a total as one response, at the rate for long contexts.
    alike = [row for row in ours["models"] if row["model"] != COPILOT_MODEL]
    dollars = sum(abs(row["cost"] - counts[row["model"], "cost"]) for row in alike)
    yield at_most(f"cost apart from ccusage's, Claude and Codex, {size}", round(dollars, 2), 0, "$")


def first_run(sandbox: Sandbox) -> Figure:
    def forget() -> None:
        shutil.rmtree(sandbox.home / ".cache/orbit", ignore_errors=True)

    mine, peer = race(command(sandbox, *OURS), command(sandbox, *THEIRS), runs=3, before=forget)
    return versus("usage with no index, large", mine, "ccusage", peer, 2)


def view(sandbox: Sandbox, size: str) -> Iterator[Figure]:
    with Screen(sandbox, ORBIT) as screen:
        screen.read_until("SESSIONS")
        screen.settle(2)
        opens = []
        for _ in range(5):
            opens.append(timed(screen, "u", "by agent"))
            timed(screen, "q", "SESSIONS")
        yield at_most(f"open the usage view, {size}", median(opens), 200, "ms")
        timed(screen, "u", "by agent")
        periods = [screen.key("\x1b[C") for _ in range(8)]
        yield at_most(f"change its period, {size}", median(periods), 100, "ms")
