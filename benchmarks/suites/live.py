"""The live pane beside a plain `tmux attach`, 50 live sessions, and the verbs and keys that start,
stop and restore them.

The agent is a stand-in, so that the figures are orbit's own and fifty of them fit in memory.
"""

import json
import os
import select
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.measure import Figure, at_most, command, cpu_percent, race, versus
from benchmarks.screen import Screen
from lab import records, standin
from lab.sandbox import ORBIT, Sandbox
from lab.waiting import eventually
from orbit.agents.claude import hook

TMUX = ("tmux", "-u", "-L", "orbit")
KEYS = 120
RUNS = 7
FRAME = 16.7
# What feels immediate, for a key that lays the screen out anew or runs another program.
INSTANT = 100
# Python with the libraries that none of these verbs can do without, and nothing of orbit's.
FLOOR = (sys.executable, "-c", "import argparse, json, sqlite3, subprocess")


class Driven(Screen):
    """A program in front of one stand-in."""

    typed = 0

    def drain(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._outer], [], [], left)[0]:
                os.read(self._outer, 1 << 16)

    def until(self, keys: str, text: str) -> float:
        """Milliseconds from `keys` to `text`."""
        start = time.perf_counter()
        self.press(keys)
        self.read_until(text, timeout=10)
        return 1000 * (time.perf_counter() - start)

    def echo(self, keys: str) -> float:
        """Milliseconds until the stand-in's count of what it has got comes back."""
        self.typed += len(keys.encode())
        return self.until(keys, standin.mark(self.typed))

    def used(self) -> float:
        """CPU seconds of the program and its children, the control client among them."""
        process = psutil.Process(self.process.pid)
        return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children()))


def start(sandbox: Sandbox, *options: str) -> str:
    return sandbox.orbit("new", "claude", "--detach", "--", "--bare", *options).stdout.strip()


def driving(sandbox: Sandbox) -> Driven:
    dashboard = Driven(sandbox, ORBIT)
    dashboard.read_until("LIVE", timeout=10)
    dashboard.until("\t", "send next key")
    dashboard.drain(1)
    return dashboard


def medians(screen: Driven, *steps: Callable[[], float], rest: float = 0.1) -> list[float]:
    """Each step's median time. They take turns, so each can undo the one before."""
    times: list[list[float]] = [[] for _ in steps]
    for _ in range(RUNS):
        for step, taken in zip(steps, times, strict=True):
            taken.append(step())
            screen.drain(rest)
    return [statistics.median(taken) for taken in times]


def typing(sandbox: Sandbox) -> Iterator[Figure]:
    pane = sandbox.row(start(sandbox))["pane"]
    driven = start(sandbox)
    with driving(sandbox) as dashboard, Driven(sandbox, *TMUX, "attach", "-t", pane) as plain:
        plain.drain(1)
        times: dict[Driven, list[float]] = {dashboard: [], plain: []}
        for _ in range(KEYS):
            for screen, taken in times.items():
                taken.append(screen.echo("a"))
                screen.drain(0.03)
        ours, theirs = map(statistics.median, times.values())
        work, goal = "Key to echo, median", "at most 5 ms slower"
        yield Figure(work, ours, "ms", goal, ours <= theirs + 5, "tmux attach", theirs)
        yield at_most(
            "A lone Esc to echo", *medians(dashboard, lambda: dashboard.echo("\x1b")), 30, "ms"
        )

        text = "".join(f"{number:07} café\t\r\n" for number in range(62_500))
        paste = f"\x1b[200~{text}\x1b[201~"
        ours, theirs = dashboard.echo(paste), plain.echo(paste)
        is_exact = (sandbox.home / f"{driven}.keys").read_bytes()[KEYS + RUNS :] == paste.encode()
        yield Figure("A 1 MB paste", ours, "ms", "byte for byte", is_exact, "tmux attach", theirs)


def flood(sandbox: Sandbox) -> Iterator[Figure]:
    start(sandbox, "--flood", "200000")
    with driving(sandbox) as dashboard:
        before, began, times = dashboard.used(), time.monotonic(), []
        for number in range(60):
            times.append(dashboard.echo("a"))
            # About seven keys a second, out of step with the frames.
            dashboard.drain(0.1 + number % 7 / 100)
        share = 100 * (dashboard.used() - before) / (time.monotonic() - began)
    yield at_most("CPU while typing into a 200 kB/s flood", share, 20, "% of a core")
    yield at_most("Key to echo in that flood, median", statistics.median(times), FRAME, "ms")


def many_sessions(sandbox: Sandbox) -> Iterator[Figure]:
    log, folder = sandbox.root / "calls", sandbox.root / "counting"
    folder.mkdir()
    (folder / "tmux").write_text(f'#!/bin/sh\necho >> {log}\nexec {shutil.which("tmux")} "$@"\n')
    (folder / "tmux").chmod(0o755)

    def calls_per_refresh() -> int:
        log.write_text("")
        sandbox.orbit("--json", env={"PATH": f"{folder}:{sandbox.env['PATH']}"})
        return len(log.read_text())

    def resume_one(number: int) -> None:
        session = records.session(sandbox.home, f"Task {number}", sandbox.home)
        sandbox.orbit("resume", session.stem, "--detach")

    resume_one(0)
    with_one = calls_per_refresh()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(resume_one, range(1, 50)))
    eventually(lambda: [row["state"] for row in sandbox.rows()] == ["finished"] * 50)
    with_fifty = calls_per_refresh()
    work, goal = "tmux calls per refresh, 50 live sessions", "no more than with one"
    yield Figure(work, with_fifty, "calls", goal, with_fifty <= with_one, "one session", with_one)

    first, second, *_ = (row["id"] for row in sandbox.rows())
    with Driven(sandbox, ORBIT) as dashboard:
        dashboard.read_until("stand-in")
        dashboard.drain(2)
        share = cpu_percent([dashboard.process.pid], 16)
        yield at_most("Idle dashboard, 50 live sessions", share, 1, "% of a core")
        moves = (lambda: dashboard.until("j", second), lambda: dashboard.until("k", first))
        taken = max(medians(dashboard, *moves, rest=0.3))
        yield at_most("`j`, `k`: the next live session's screen", taken, FRAME, "ms")


def keys(sandbox: Sandbox) -> Iterator[Figure]:
    repo = changed_repository(sandbox)
    sandbox.orbit("new", "claude", "--detach", "--dir", repo, "--", "--status=waiting")
    eventually(lambda: sandbox.rows()[0]["state"] == "needs attention")
    with Driven(sandbox, ORBIT) as dashboard:
        dashboard.read_until("stand-in")
        dashboard.drain(1)

        def step(keys: str, text: str = "") -> Callable[[], float]:
            return lambda: dashboard.until(keys, text) if text else dashboard.key(keys)

        # Those with no name only undo the one before.
        steps = [
            ("`tab`: focus the pane", step("\t", "send next key")),
            ("`ctrl+f`: full screen", step("\x06")),
            ("`ctrl+e`: a wider pane", step("\x05")),
            (None, step("\x05")),
            ("`ctrl+g`: back to the list", step("\x07", "attach")),
            ("`b`: focus the longest-blocked session", step("b", "send next key")),
            (None, step("\x07")),
            ("`N`: the composer", step("N", "first prompt")),
            (None, step("\x03")),
            ("`x`: its question", step("x", "STOP IT?")),
            (None, step("n")),
            ("`c`: the diff of 100 files", step("c", "100 files")),
            ("`n` in the diff: the next file", step("n")),
            (None, step("q")),
        ]
        works, actions = zip(*steps, strict=True)
        for work, taken in zip(works, medians(dashboard, *actions), strict=True):
            if work:
                yield at_most(work, taken, INSTANT, "ms")

        # The first attach shows a hint.
        dashboard.until("i", "to detach")
        dashboard.until("\x0fd", "SESSIONS")
        there, back = medians(dashboard, step("i", "line 99"), step("\x0fd", "SESSIONS"))
        yield at_most("`⏎`, `i`: attach in this terminal", there, INSTANT, "ms")
        yield at_most("Detach, back to the dashboard", back, INSTANT, "ms")
        new, _, stop = medians(
            dashboard, step("n", "send next key"), step("\x07"), step("x", "Stopped"), rest=0.3
        )
        yield at_most("`n`: a new session, ready and focused", new, 500, "ms")
        yield at_most("`x`: a session, seen to have stopped", stop, 250, "ms")


def changed_repository(sandbox: Sandbox) -> str:
    """1,000 files, of which 100 have a changed line."""
    repo = sandbox.project()
    for number in range(1000):
        (repo / f"{number}.txt").write_text("a line\n" * 100)
    sandbox.run("sh", "-c", "git add . && git commit -qm Files", cwd=repo)
    for number in range(100):
        (repo / f"{number}.txt").write_text("a line\n" * 99 + "changed\n")
    return str(repo)


def verbs(sandbox: Sandbox) -> Iterator[Figure]:
    """Plain tmux does a small part of this work, so each verb's floor is given as well."""
    repo = changed_repository(sandbox)
    session, *others = (records.session(sandbox.home, "Work", repo).stem for _ in range(10))
    start(sandbox)

    def orbit(*words: str) -> Callable[[], object]:
        return command(sandbox, ORBIT, *words)

    def start_by_hand() -> None:
        agent = " ".join(standin.command("--session-id", "by-hand"))
        log = sandbox.home / "by-hand.keys"
        command(sandbox, *TMUX, "new-session", "-d", "-s", "by-hand", "bash", "-lic", agent)()
        eventually(log.exists, interval=0.002)
        log.unlink()

    plugin = hook.install(str(sandbox.root))
    with open(f"{plugin}/hooks/hooks.json") as file:
        hook_line = json.load(file)["hooks"]["Stop"][0]["hooks"][0]["command"]
    resume = orbit("resume", session, "--detach")
    floor, hooked, by_hand, kill_pane, new, resumed, found, killed, diff, git_diff = race(
        command(sandbox, *FLOOR),
        command(sandbox, "env", f"CLAUDE_PLUGIN_ROOT={plugin}", "sh", "-c", hook_line),
        start_by_hand,
        command(sandbox, *TMUX, "kill-pane", "-t", "by-hand"),
        orbit("new", "claude", "--detach"),
        resume,
        resume,
        orbit("kill", session),
        orbit("diff", session),
        command(sandbox, "git", "-C", repo, "diff", "HEAD"),
        runs=RUNS,
    )
    shell = "tmux new-session, through a login shell"
    imports = "Python with argparse, json, sqlite3 and subprocess"
    for work, taken, peer, peer_taken in (
        ("`orbit new --detach`, until ready", new, shell, by_hand),
        ("`orbit resume --detach`, until ready", resumed, shell, by_hand),
        ("`orbit kill`, until seen to be gone", killed, "tmux kill-pane", kill_pane),
        ("`orbit diff`, 100 of 1,000 files", diff, "git diff", git_diff),
    ):
        yield versus(work, taken, peer, peer_taken, 2)
        yield versus("The same", taken, f"the floor: {imports}, then that", floor + peer_taken, 0.5)
    yield versus("`orbit resume --detach`, already running", found, imports, floor, 0.5)
    yield at_most("Claude Code's hook, one event", hooked, 5, "ms")

    for each in (session, *others):
        orbit("resume", each, "--detach")()

    def crash() -> None:
        subprocess.run([*TMUX, "kill-server"], env=sandbox.env, check=True)
        eventually(lambda: not any(row["running"] for row in sandbox.rows()))

    (restored,) = race(orbit("restore"), runs=3, before=crash)
    assert sum(row["running"] for row in sandbox.rows()) == 10
    yield versus("`orbit restore`, 10 sessions", restored, "10 of `orbit resume`", 10 * resumed, 1)


def run() -> Iterator[Figure]:
    for measure in (typing, flood, many_sessions, keys, verbs):
        with Sandbox() as sandbox:
            sandbox.write_config(standin.config())
            yield from measure(sandbox)
