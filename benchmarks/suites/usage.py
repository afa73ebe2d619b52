"""`orbit usage` beside ccusage: the same totals, and the time once indexed."""

import json
from collections import Counter
from collections.abc import Iterator

from benchmarks.measure import CCUSAGE, Figure, at_most, command, corpus, race, versus
from lab.sandbox import ORBIT

COPILOT_MODEL = "claude-sonnet-4.5"
OURS = (ORBIT, "usage", "--json")
THEIRS = (CCUSAGE, "daily", "--json", "--offline")


def run() -> Iterator[Figure]:
    with corpus("large") as sandbox:
        ours, theirs = (json.loads(sandbox.run(*words).stdout) for words in (OURS, THEIRS))
        apart = abs(ours["total"]["tokens"] - theirs["totals"]["totalTokens"])
        yield at_most("tokens apart from ccusage's total", apart, 0, "tokens")
        costs: Counter[str] = Counter()
        for day in theirs["daily"]:
            costs.update({row["modelName"]: row["cost"] for row in day["modelBreakdowns"]})
        # The corpus gives Copilot a model name of its own. ccusage prices its tokens otherwise.
        alike = [row for row in ours["models"] if row["model"] != COPILOT_MODEL]
        apart = sum(abs(row["cost"] - costs[row["model"]]) for row in alike)
        yield at_most("cost apart from ccusage's, Claude and Codex", round(apart, 2), 0.01, "$")
        mine, peer = race(command(sandbox, *OURS), command(sandbox, *THEIRS), runs=5)
        yield versus("usage once indexed, large", mine, "ccusage", peer, 10)
