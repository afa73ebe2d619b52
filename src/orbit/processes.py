"""Facts about running processes: from /proc on Linux, where psutil's import would cost more
than the answers, and from psutil elsewhere."""

import os
import sys
import time
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from orbit.files import names_in, stamp

HAS_PROC = sys.platform == "linux"


class Process(NamedTuple):
    pid: int
    parent: int
    name: str
    started: float
    # The kernel's own count of the start time, which no change of the clock moves. Linux only.
    start_ticks: str | None


def find(pid: int) -> Process | None:
    """The process with this pid, unless it has ended. A zombie has."""
    return _from_proc(pid) if HAS_PROC else _from_psutil(pid)


def _from_proc(pid: int) -> Process | None:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            head, _, tail = file.read(2048).decode(errors="replace").rpartition(") ")
    except OSError:
        return None
    fields = tail.split(" ", 20)
    if len(fields) < 20 or fields[0] in "ZX":
        return None
    return Process(pid, int(fields[1]), head.partition("(")[2], _moment(fields[19]), fields[19])


@lru_cache(4096)
def _moment(ticks: str) -> float:
    """Remembered, as a step of the clock would move it away from the times in the agents' files."""
    booted = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    return booted + int(ticks) / os.sysconf("SC_CLK_TCK")


def boot_id() -> str:
    """Differs once the machine has restarted."""
    if HAS_PROC:
        with open("/proc/sys/kernel/random/boot_id") as file:
            return file.read()
    import psutil

    return str(psutil.boot_time())


def _from_psutil(pid: int) -> Process | None:
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return Process(pid, process.ppid(), process.name(), process.create_time(), None)
    except (psutil.Error, ValueError, OverflowError):
        return None


def exists(pid: int) -> bool:
    """A check cheap enough for every tick. Unlike `find`, it counts a zombie."""
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return True


def lineage(pid: int) -> Iterator[int]:
    """This pid, its parent's, and so on up."""
    while pid > 1 and (process := find(pid)):
        yield pid
        pid = process.parent


def all_pids() -> list[int]:
    if HAS_PROC:
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]
    import psutil

    return psutil.pids()


class Table:
    """The process table, for asking often: only processes that are new to it are read."""

    def __init__(self) -> None:
        self._known: dict[int, Process | None] = {}

    def descendants(self, pid: int) -> list[Process]:
        known = self._known
        self._known = {each: known[each] if each in known else find(each) for each in all_pids()}
        children: dict[int, list[Process]] = {}
        for process in filter(None, self._known.values()):
            children.setdefault(process.parent, []).append(process)
        found = children.pop(pid, [])
        for process in found:
            found += children.pop(process.pid, [])
        return found


def descendants(pid: int) -> list[Process]:
    """Every process below this one."""
    return Table().descendants(pid)


def directory(pid: int) -> str:
    """A process's working directory; empty if it cannot be told."""
    if HAS_PROC:
        try:
            return os.readlink(f"/proc/{pid}/cwd")
        except OSError:
            return ""
    import psutil

    try:
        return psutil.Process(pid).cwd()
    except psutil.Error:
        return ""


def arguments(pid: int) -> list[str]:
    if HAS_PROC:
        try:
            with open(f"/proc/{pid}/cmdline", "rb") as file:
                return os.fsdecode(file.read()).split("\0")[:-1]
        except OSError:
            return []
    import psutil

    try:
        return psutil.Process(pid).cmdline()
    except psutil.Error:
        return []


def terminal(pid: int) -> str | None:
    """The terminal that a process runs in, such as /dev/pts/3."""
    if HAS_PROC:
        try:
            name = os.readlink(f"/proc/{pid}/fd/0")
        except OSError:
            return None
        return name if name.startswith(("/dev/pts/", "/dev/tty")) else None
    import psutil

    try:
        # psutil remembers the terminals that existed at its first call.
        psutil._psposix.get_terminal_map.cache_clear()  # type: ignore[attr-defined]
        return psutil.Process(pid).terminal()
    except psutil.Error:
        return None


def has_open(pid: int, path: str) -> bool:
    if not HAS_PROC:
        return os.path.realpath(path) in _open_files(pid)
    wanted = stamp(path)
    folder = f"/proc/{pid}/fd"
    return wanted is not None and any(stamp(f"{folder}/{fd}") == wanted for fd in names_in(folder))


def lock_holders(paths: Collection[str], program: str) -> dict[str, int]:
    """Which process holds each of these `flock` files, found without taking the lock.

    Taking it, however briefly, could turn away an agent that is opening its session. Where the
    kernel lists no locks, a process whose name starts with `program` holds what it has open.
    """
    if not HAS_PROC:
        import psutil

        real = {os.path.realpath(path): path for path in paths}
        return {
            real[path]: process.pid
            for process in psutil.process_iter(["name"])
            if (process.info["name"] or "").startswith(program)
            for path in real.keys() & _open_files(process.pid)
        }
    # Reading /proc/locks waits for every CPU, some 10 ms, so the likely holders are asked first.
    wanted = {stamp(path): path for path in paths}
    holders = {
        wanted[found]: pid
        for pid in all_pids()
        if _read(f"/proc/{pid}/comm").startswith(program.encode())
        for fd in names_in(f"/proc/{pid}/fd")
        if (found := stamp(f"/proc/{pid}/fd/{fd}")) and found in wanted
        if b"FLOCK" in _read(f"/proc/{pid}/fdinfo/{fd}")
    }
    if len(holders) == len(paths):
        return holders
    inodes = {str(found[2]): path for found, path in wanted.items() if found}
    with open("/proc/locks", encoding="ascii") as locks:
        # 1: FLOCK  ADVISORY  WRITE 4321 fe:00:1234 0 EOF
        for fields in map(str.split, locks):
            path = inodes.get(fields[5].rpartition(":")[2]) if fields[1] == "FLOCK" else None
            # The device number there is not stat's on btrfs, so confirm the inode another way.
            if path and has_open(int(fields[4]), path):
                holders[path] = int(fields[4])
    return holders


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(2048)
    except OSError:
        return b""


def _open_files(pid: int) -> set[str]:
    import psutil

    try:
        return {file.path for file in psutil.Process(pid).open_files()}
    except psutil.Error:
        return set()
