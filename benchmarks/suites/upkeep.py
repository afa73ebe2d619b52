"""The commands around the dashboard, and what Gemini CLI and OpenCode cost those with neither."""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.measure import BARE_PYTHON, Figure, command, corpus, cpu_percent, race, versus
from benchmarks.screen import Screen
from lab.sandbox import ORBIT, Sandbox
from orbit.agents import AGENTS

# Each with the number of bare starts of Python that it may take.
QUICK = (
    (("--version",), 3),
    (("--help",), 6),
    (("completion", "bash"), 8),
    (("--probe-logos",), 4),
)
# orbit, less the agents named in its first argument.
WITHOUT = """
import sys
from orbit.agents import AGENTS
for name in sys.argv.pop(1).split():
    del AGENTS[name]
from orbit.cli.main import main
sys.exit(main())
"""
ALL_FIVE, ONLY_THREE = ((sys.executable, "-c", WITHOUT, gone) for gone in ("", "gemini opencode"))


def run() -> Iterator[Figure]:
    with Sandbox() as sandbox:
        yield from quick(sandbox)
    with corpus("small") as sandbox:
        yield doctor(sandbox)
        yield from unused_agents(sandbox)


def quick(sandbox: Sandbox) -> Iterator[Figure]:
    for words, starts in QUICK:
        own, bare = race(command(sandbox, ORBIT, *words), command(sandbox, *BARE_PYTHON), runs=21)
        yield versus(f"`orbit {' '.join(words)}`", own, "`python -c pass`", bare, 1 / starts)


def doctor(sandbox: Sandbox) -> Figure:
    def ask_each() -> None:
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "env": sandbox.env}
        asked = [subprocess.Popen([agent, "--version"], **quiet) for agent in AGENTS]
        assert [process.wait() for process in asked] == [0] * len(AGENTS)

    rivals = command(sandbox, ORBIT, "doctor"), ask_each
    race(*rivals, runs=1)
    own, floor = race(*rivals, runs=5)
    return versus("`orbit doctor`, small", own, "the five CLIs' `--version` at once", floor, 0.8)


def unused_agents(sandbox: Sandbox) -> Iterator[Figure]:
    """Beside an orbit that does not know them."""

    def figure(work: str, five: float, three: float, unit: str = "ms") -> Figure:
        work = f"{work}, with neither Gemini CLI nor OpenCode"
        return versus(work, five, "support for them removed", three, 1 / 1.1, unit)

    def first_frame(orbit: tuple[str, ...]) -> None:
        with Screen(sandbox, *orbit) as screen:
            screen.read_until("▌")

    for word in ("--json", "status"):
        rivals = [command(sandbox, *orbit, word) for orbit in (ALL_FIVE, ONLY_THREE)]
        race(*rivals, runs=1)
        yield figure(f"`orbit {word}`", *race(*rivals, runs=25))
    yield figure(
        "First frame", *race(lambda: first_frame(ALL_FIVE), lambda: first_frame(ONLY_THREE))
    )
    with Screen(sandbox, *ALL_FIVE) as five, Screen(sandbox, *ONLY_THREE) as three:
        for screen in (five, three):
            screen.read_until("▌")
            screen.settle(2)
        used = [cpu_percent([screen.process.pid], 30) for screen in (five, three)]
    # At this size, the two differ mostly by the ticks in which CPU time is counted.
    yield replace(
        figure("Idle dashboard", *used, "% CPU"), goal="at most 0.5 % CPU", met=used[0] <= 0.5
    )
