"""Twenty hosts behind a real sshd on loopback, each with the `small` corpus, beside plain ssh.

The hosts' own work is done on this machine too, so it is part of every time here.
"""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator

import psutil

from benchmarks.measure import (
    STORES,
    Figure,
    at_most,
    command,
    corpus,
    cpu_percent,
    race,
    versus,
)
from benchmarks.screen import Screen
from lab.sandbox import ORBIT, Sandbox
from lab.ssh import RemoteMachine

HOSTS = [f"host{number}" for number in range(20)]
FRAME = round(1000 / 60, 1)


def run() -> Iterator[Figure]:
    with corpus("small") as here, RemoteMachine(here) as machine:
        for name in STORES:
            (machine.box.home / name).symlink_to((here.home / name).resolve())
        machine.start()
        here.write_config("".join(f"[hosts.{name}]\n" for name in HOSTS))
        each = len(machine.box.rows())
        rows = here.rows()
        assert len(rows) == each * (len(HOSTS) + 1), "not every host answered"
        yield from commands(here, rows[0]["id"])
        yield from dashboard(here, machine, len(rows))
        yield from stream(here, machine, rows[0]["id"])


def on_every_host(here: Sandbox, *words: str) -> Callable[[], None]:
    def ask() -> None:
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "env": here.env}
        calls = [subprocess.Popen(["ssh", name, "orbit", *words], **quiet) for name in HOSTS]
        assert not any([call.wait() for call in calls])  # noqa: C419 - wait for all

    return ask


def commands(here: Sandbox, session: str) -> Iterator[Figure]:
    for words in (("--json",), ("search", "--json", "retry")):
        ours, plain = race(command(here, ORBIT, *words), on_every_host(here, *words), runs=3)
        work = f"`orbit {' '.join(words)}`, 20 hosts"
        yield versus(work, ours, "20 plain `ssh` at once", plain, 1 / 1.5)
    ours, plain = race(
        command(here, ORBIT, "show", f"{HOSTS[0]}:{session}"),
        command(here, "ssh", HOSTS[0], "orbit", "show", session),
        runs=5,
    )
    yield versus("A verb on one host (`orbit show`)", ours, "plain `ssh`", plain, 1 / 1.5)


def first_frame(here: Sandbox, *flags: str) -> Callable[[], None]:
    def show() -> None:
        with Screen(here, ORBIT, *flags) as screen:
            screen.read_until("SESSIONS")

    return show


def dashboard(here: Sandbox, machine: RemoteMachine, total: int) -> Iterator[Figure]:
    with Screen(here, ORBIT) as screen:
        screen.read_until(f"{total:,} sessions")
        screen.settle(1)
        keys = [screen.key(key) for key in "jk" * 10]
        yield at_most(f"A key in the list, {total:,} rows", statistics.median(keys), FRAME, "ms")
        ours = psutil.Process(screen.process.pid)
        pids = [ours.pid, *(ssh.pid for ssh in ours.children())]
        yield at_most("The idle dashboard and its 20 `ssh`", cpu_percent(pids, 10), 2, "% CPU")
        yield at_most("The dashboard's memory", ours.memory_info().rss / 1e6, 150, "MB")
        relays = [p.pid for p in machine.box.processes() if p.cmdline()[-1:] == ["--relay"]]
        yield at_most("One idle host", cpu_percent(relays, 10) / len(relays), 1, "% CPU")
    with machine.stalled():
        ours, alone = race(first_frame(here), first_frame(here, "--local"), runs=5)
        yield versus("First frame, 20 hosts that hang", ours, "`--local`", alone, 1 / 1.25)
        with Screen(here, ORBIT) as screen:
            screen.read_until("is slow")
            screen.settle(1)
            keys = [screen.key(key) for key in "jk" * 10]
        yield at_most("A key in the list, 20 hosts that hang", statistics.median(keys), FRAME, "ms")


def stream(here: Sandbox, machine: RemoteMachine, session: str) -> Iterator[Figure]:
    watching = [ORBIT, "watch", "--all"]
    with subprocess.Popen(
        watching, env=here.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as watch:
        changes = map(json.loads, watch.stdout)

        def from_every_host(title: str) -> float:
            start, waiting = time.perf_counter(), set(HOSTS)
            while waiting:
                if (row := next(changes))["id"] == session and row["title"] == title:
                    waiting.discard(row.get("host"))
            return 1000 * (time.perf_counter() - start)

        machine.box.orbit("rename", session, "first")
        from_every_host("first")
        delays = []
        for number in range(7):
            time.sleep(0.5)
            machine.box.orbit("rename", session, f"name {number}")
            delays.append(from_every_host(f"name {number}"))
        yield at_most("A change reaches here from all 20", statistics.median(delays), 500, "ms")
        machine.stop()
        machine.box.orbit("rename", session, "back")
        machine.start()
        yield at_most("All 20 are back after a lost network", from_every_host("back"), 8000, "ms")
        watch.terminate()
