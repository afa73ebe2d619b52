"""What the suites share: corpora, paired timing, and the record of one figure."""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.multiply import multiply
from lab.sandbox import REPOSITORY, TOOLS, Sandbox

FAST_RESUME = str(TOOLS / "peers/bin/fr")
CCUSAGE = str(TOOLS / "peers/node_modules/.bin/ccusage")
BARE_PYTHON = (sys.executable, "-c", "pass")
REAL_BYTES = 500_000_000
STORES = (".claude", ".codex", ".copilot")


@dataclass
class Options:
    seed: int = 1
    # A folder of real transcripts, for the corpus named `real`.
    real: Path | None = None


options = Options()


@dataclass(frozen=True)
class Figure:
    """One row of the table."""

    work: str
    value: float
    unit: str
    # The goal in words, and whether `value` reaches it.
    goal: str
    met: bool
    # What it was measured beside, in the same unit.
    peer: str = ""
    peer_value: float | None = None


def versus(
    work: str, value: float, peer: str, peer_value: float, factor: float, unit="ms"
) -> Figure:
    """A figure whose goal is to be `factor` times smaller than the peer's."""
    goal = f"{factor:g}x better" if factor >= 1 else f"within {1 / factor:g}x"
    return Figure(work, value, unit, goal, value * factor <= peer_value, peer, peer_value)


def at_most(work: str, value: float, limit: float, unit: str) -> Figure:
    return Figure(work, value, unit, f"at most {limit:g} {unit}", value <= limit)


@contextmanager
def corpus(size: str) -> Iterator[Sandbox]:
    """A sandbox whose stores are a generated corpus. `truth.json` is in its home, unless
    the size is `real`.

    The corpus is kept between runs, so undo any change that you make to it.
    """
    folder = TOOLS / f"corpora/{size}-{options.seed}"
    if size == "real":
        folder = TOOLS / "corpora/real"
        if not folder.exists():
            multiply(options.real, folder, REAL_BYTES)
    elif not (folder / "truth.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        script = REPOSITORY / "lab/make_corpus.py"
        command = [sys.executable, script, folder, "--size", size, "--seed", str(options.seed)]
        subprocess.run(command, check=True, stdout=sys.stderr)
    with Sandbox() as sandbox:
        for name in (*STORES, "truth.json"):
            (sandbox.home / name).symlink_to(folder / name)
        # As on any machine where the dashboard has run.
        sandbox.write_config((REPOSITORY / "src/orbit/config/default.toml").read_text())
        yield sandbox


def command(sandbox: Sandbox, *words: object) -> Callable[[], object]:
    """A function that runs a command to its end, reading and dropping its output."""
    argv = [str(word) for word in words]
    return lambda: subprocess.run(
        argv,
        env=sandbox.env,
        cwd=sandbox.home,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )


def race(
    *rivals: Callable[[], object], runs: int = 11, before: Callable[[], object] = lambda: None
) -> Sequence[float]:
    """Each rival's median wall time in ms. They take turns, so that noise falls on all alike."""
    times: list[list[float]] = [[] for _ in rivals]
    for _ in range(runs):
        for rival, taken in zip(rivals, times, strict=True):
            before()
            start = time.perf_counter()
            rival()
            taken.append(1000 * (time.perf_counter() - start))
    return [statistics.median(taken) for taken in times]


def cpu_percent(pids: Sequence[int], seconds: float) -> float:
    """The share of one core that these processes use over `seconds`, in percent."""

    def used() -> float:
        return sum(sum(psutil.Process(pid).cpu_times()[:4]) for pid in pids)

    before = used()
    time.sleep(seconds)
    return 100 * (used() - before) / seconds
