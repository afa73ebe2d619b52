"""The live pane: echo beside a plain `tmux attach`, a flood, a large paste, and 50 idle sessions.

The agent is a stand-in, so that the figures are orbit's own and fifty of them fit in memory.
"""

import os
import pty
import select
import shutil
import statistics
import subprocess
import termios
import time
from collections.abc import Iterator

import psutil

from benchmarks.measure import Figure, at_most, cpu_percent
from lab import standin
from lab.sandbox import ORBIT, Sandbox
from lab.waiting import eventually

SIZE = (50, 200)
KEYS = 150


class Screen:
    """A program on a pty, in front of one stand-in."""

    def __init__(self, sandbox: Sandbox, *command: str) -> None:
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, SIZE)
        self.process = subprocess.Popen(
            command, env=sandbox.env, preexec_fn=lambda: os.login_tty(slave), pass_fds=[slave]
        )
        os.close(slave)
        self.typed = 0

    def wait_for(self, text: str) -> None:
        wanted, seen, deadline = text.encode(), b"", time.monotonic() + 30
        while wanted not in seen:
            assert time.monotonic() < deadline, f"{text} never appeared"
            if select.select([self.master], [], [], 1)[0]:
                seen = seen[-len(wanted) :] + os.read(self.master, 1 << 16)

    def drain(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self.master], [], [], left)[0]:
                os.read(self.master, 1 << 16)

    def send(self, data: bytes) -> float:
        """Milliseconds until the stand-in's count of what it has got comes back."""
        start, rest = time.perf_counter(), memoryview(data)
        while rest:
            rest = rest[os.write(self.master, rest[:4096]) :]
        self.typed += len(data)
        self.wait_for(standin.mark(self.typed))
        return 1000 * (time.perf_counter() - start)

    def used(self) -> float:
        """CPU seconds of the program and its children, the control client among them."""
        process = psutil.Process(self.process.pid)
        return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children()))


def start(sandbox: Sandbox, *options: str) -> str:
    return sandbox.orbit("new", "claude", "--detach", "--", "--bare", *options).stdout.strip()


def driving(sandbox: Sandbox) -> Screen:
    dashboard = Screen(sandbox, ORBIT)
    dashboard.wait_for("LIVE")
    os.write(dashboard.master, b"\t")
    dashboard.wait_for("send next key")
    dashboard.drain(1)
    return dashboard


def echo_and_paste(sandbox: Sandbox) -> Iterator[Figure]:
    pane = sandbox.row(start(sandbox))["pane"]
    driven = start(sandbox)
    dashboard = driving(sandbox)
    plain = Screen(sandbox, "tmux", "-u", "-L", "orbit", "attach", "-t", pane)
    plain.drain(1)
    times: dict[Screen, list[float]] = {dashboard: [], plain: []}
    for _ in range(KEYS):
        for screen, taken in times.items():
            taken.append(screen.send(b"a"))
            screen.drain(0.03)
    ours, theirs = (statistics.median(taken) for taken in times.values())
    goal = "at most 5 ms slower"
    yield Figure("Key to echo, median", ours, "ms", goal, ours <= theirs + 5, "tmux attach", theirs)

    text = b"".join(b"%07d caf\xc3\xa9\t\r\n" % number for number in range(62_500))
    paste = b"\x1b[200~" + text + b"\x1b[201~"
    taken = dashboard.send(paste)
    is_exact = (sandbox.home / f"{driven}.keys").read_bytes() == b"a" * KEYS + paste
    yield Figure("A 1 MB paste", taken, "ms", "arrives byte for byte", is_exact)


def flood(sandbox: Sandbox) -> Iterator[Figure]:
    start(sandbox, "--flood", "200000")
    dashboard = driving(sandbox)
    before, began, times = dashboard.used(), time.monotonic(), []
    for number in range(70):
        times.append(dashboard.send(b"a"))
        # About seven keys a second, out of step with the frames.
        dashboard.drain(0.1 + number % 7 / 100)
    share = 100 * (dashboard.used() - before) / (time.monotonic() - began)
    yield at_most("CPU while typing into a 200 kB/s flood", share, 20, "% of a core")
    yield at_most("Key to echo in that flood, median", statistics.median(times), 16.7, "ms")


def many_sessions(sandbox: Sandbox) -> Iterator[Figure]:
    log, folder = sandbox.root / "calls", sandbox.root / "counting"
    folder.mkdir()
    (folder / "tmux").write_text(f'#!/bin/sh\necho >> {log}\nexec {shutil.which("tmux")} "$@"\n')
    (folder / "tmux").chmod(0o755)

    def calls_per_refresh() -> int:
        log.write_text("")
        sandbox.orbit("--json", env={"PATH": f"{folder}:{sandbox.env['PATH']}"})
        return len(log.read_text())

    start(sandbox)
    with_one = calls_per_refresh()
    for _ in range(49):
        start(sandbox)
    eventually(lambda: [row["state"] for row in sandbox.rows()] == ["finished"] * 50)
    with_fifty = calls_per_refresh()
    work, goal = "tmux calls per refresh, 50 live sessions", "no more than with one"
    yield Figure(work, with_fifty, "calls", goal, with_fifty <= with_one, "one session", with_one)

    dashboard = Screen(sandbox, ORBIT)
    dashboard.wait_for("stand-in")
    dashboard.drain(3)
    share = cpu_percent([dashboard.process.pid], 16)
    yield at_most("Idle dashboard, 50 live sessions", share, 1, "% of a core")


def run() -> Iterator[Figure]:
    for measure in (echo_and_paste, flood, many_sessions):
        with Sandbox() as sandbox:
            sandbox.write_config(standin.config())
            yield from measure(sandbox)
