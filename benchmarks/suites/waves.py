"""Every wave verb beside Python's own start-up, and every key of the wave dashboard."""

import json
import os
import statistics
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measure import BARE_PYTHON, Figure, at_most, race, versus
from benchmarks.screen import Screen
from lab import standin
from lab.brokers import WAVE, BareWave
from lab.sandbox import Sandbox
from lab.waves import Wave, write
from orbit.wave.broker import messages

AGENTS = 5
FRAME_MS = 1000 / 60
# Agents and the orchestrator call these all the time.
QUICK = (
    ("agent", "artifact"),
    ("agent", "blocked", "a key", "supervisor"),
    ("agent", "question", "Which?"),
    ("agent", "intent", "Edit", "a.py"),
    ("agent", "poll"),
    ("sweep", "status"),
    ("sweep", "inbox"),
    ("sweep", "events", "0"),
    ("sweep", "status-publish", "--cli", "claude", "Here"),
    ("sweep", "verified", "feat-0", "Fine"),
    ("sweep", "learn", "doc_gap", "Gap", "{}"),
    ("sweep", "answer", "supervisor", "Yes"),
    ("sweep", "feedback-gate", "supervisor", "testing", "No"),
    ("sweep", "conflict-ack", "supervisor", "supervisor", "a.py"),
)
# These also ask git, tmux or the agents' stores, or read the config.
ASKING = (
    ("sweep", "advanced-main", "feat/0", "In"),
    ("sweep", "worktrees-status"),
    ("sweep", "snapshot"),
    ("sweep", "capture", "feat-0"),
    ("sweep", "detect-stuck"),
    ("status",),
    ("list-clis",),
    ("trust",),
    ("init",),
    ("add-cli", "pager", "cat"),
)


def run() -> Iterator[Figure]:
    with Sandbox() as sandbox:
        yield from verbs(sandbox)
    with Sandbox() as sandbox:
        yield from dashboard(BareWave(sandbox).start_host())


def verbs(sandbox: Sandbox) -> Iterator[Figure]:
    """The agents are stand-ins that are ready at once, so that the time is orbit's own."""
    sandbox.write_config(standin.config())
    wave = Wave(sandbox, sandbox.project())
    for number in range(AGENTS):
        write(wave.repo / f"specs/{number}.md", "---\npaw_status: pending\n---\nWrite.\n")

    def call(*words: str, cwd: Path = wave.repo) -> Callable[[], object]:
        return lambda: sandbox.run(*words, cwd=cwd)

    def beside_python(work: str, ours: Callable[[], object], times: int, **options) -> Figure:
        bare, taken = race(call(*BARE_PYTHON), ours, runs=7, **options)
        return versus(work, taken, "`python -c pass`", bare, 1 / times)

    branches = ",".join(f"feat/{number}" for number in range(AGENTS))
    start = ("start", "--detach", "--supervisor", "--cli", "claude", "--branches", branches)
    wave.run(*start)
    tree = Path(wave.agents()["feat/0"]["worktree_path"])
    for words in (*QUICK, *ASKING):
        ours = call(*WAVE, *words, cwd=tree if words[0] == "agent" else wave.repo)
        name = " ".join(words[: 2 if words[0] in ("agent", "sweep") else 1])
        yield beside_python(f"`wave {name}`", ours, 6 if words in QUICK else 15)
    add_cli = call(*WAVE, "add-cli", "pager", "cat")
    yield beside_python("`wave remove-cli`", call(*WAVE, "remove-cli", "pager"), 15, before=add_cli)
    yield at_most(
        "`wave mcp`, to its first answer", race(lambda: greet(sandbox, tree), runs=5)[0], 1000, "ms"
    )

    def attach() -> None:
        with Screen(sandbox, "git", "-C", str(wave.repo), "paw", "attach") as screen:
            screen.read_until("0: dashboard")

    yield at_most("`wave attach`, to the grid", race(attach, runs=5)[0], 1000, "ms")

    specs = ("--from-all-specs", "--specs-format", "markdown", "--cli", "claude", "--dry-run")
    steps = {
        "`wave add`": ("add", "feat/more"),
        "`wave remove`": ("remove", "feat/more"),
        "`wave pause`": ("pause",),
        "`wave start`, paused": start,
        "`wave stop`": ("stop",),
        "`wave start`, stopped": start,
        "`wave purge`": ("purge", "--force"),
        "`wave start --from-all-specs --dry-run`": ("start", *specs),
        "`wave start`, new": start,
    }
    times = race(*(call(*WAVE, *words) for words in steps.values()), runs=3)
    for (work, words), taken in zip(steps.items(), times, strict=True):
        yield at_most(f"{work}, {AGENTS} agents", taken, 3000 if words is start else 1000, "ms")


def greet(sandbox: Sandbox, tree: Path) -> None:
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "benchmark", "version": "1"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*WAVE, "mcp"], cwd=tree, env=sandbox.env, **pipes) as server:
        os.write(server.stdin.fileno(), f"{json.dumps(request)}\n".encode())
        assert "result" in json.loads(server.stdout.readline())
        server.kill()


def dashboard(wave: BareWave) -> Iterator[Figure]:
    """With 25 agents and a full log."""
    for number in range(250):
        name = f"feat-{number % 25}"
        wave.publish(messages.status(name), messages.question(name, f"Why {number}?"))
    command = (*WAVE, "dashboard", wave.receipt.session_name)

    def open_it() -> None:
        with Screen(wave.sandbox, *command) as screen:
            screen.read_until("Why 249?")

    yield at_most(
        "The wave dashboard, to its first full screen", race(open_it, runs=5)[0], 1000, "ms"
    )
    with Screen(wave.sandbox, *command) as screen:
        screen.read_until("Why 249?")
        for work, keys, frames in (
            ("move the highlight", "jk", 1),
            ("a filter chip", "6a", 2),
            ("hide or show the log", "ll", 3),
            ("open or close the details", ("\r", "\x1b[27u"), 3),
        ):
            screen.settle()
            taken = statistics.median(screen.key(key) for _ in range(10) for key in keys)
            yield at_most(f"Wave dashboard: {work}", taken, round(frames * FRAME_MS), "ms")
