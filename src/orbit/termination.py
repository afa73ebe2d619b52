"""End processes, and see that they have ended."""

import contextlib
import os
import signal
import time
from collections.abc import Iterable

from orbit import processes
from orbit.processes import Process


def alive(known: Iterable[Process]) -> list[Process]:
    """Those that still run, this one aside. A pid that has passed to another does not count."""
    now = ((then, processes.find(then.pid)) for then in known if then.pid != os.getpid())
    return [then for then, found in now if found and abs(found.started - then.started) < 1]


def end_all(doomed: list[Process], patience: float = 3.0) -> list[Process]:
    """Ask them to end, and then make them and whatever they started meanwhile. Returns any left."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in alive(doomed):
            with contextlib.suppress(OSError):
                os.kill(process.pid, number)
        deadline = time.monotonic() + patience
        while alive(doomed) and time.monotonic() < deadline:
            time.sleep(0.02)
        table, doomed = processes.Table(), alive(doomed)
        doomed += [below for process in doomed for below in table.descendants(process.pid)]
    return doomed


def end_descendants(pid: int) -> None:
    """End everything below a process, and then what that left behind as it went."""
    for _ in range(2):
        end_all(processes.descendants(pid))


def end_marked(variable: str, value: str) -> None:
    """End every process that was started with this in its environment, whoever its parent is."""
    import psutil

    table = psutil.process_iter(["environ"], ad_value={})
    pids = [each.pid for each in table if (each.info["environ"] or {}).get(variable) == value]
    end_all([found for pid in pids if (found := processes.find(pid))])
