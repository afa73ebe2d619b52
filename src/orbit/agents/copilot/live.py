"""Copilot CLI's live state. An `inuse.<pid>` file means that a session is open, and its events,
approvals included, say what it is doing."""

import json
import time
from collections.abc import Iterator
from datetime import datetime

from orbit import processes
from orbit.agents.contract.live import FileProbe, Signal
from orbit.agents.copilot import store
from orbit.files import names_in, open_regular, stamp

SCAN_SECONDS = 5


class Probe(FileProbe):
    """Looks in every session's folder now and then, and in the likely ones every time."""

    def __init__(self) -> None:
        self._scanned = float("-inf")
        self._seen: set[str] | None = None
        self._open: set[str] = set()

    def look(self, watch: set[str]) -> list[Signal]:
        folder, claims_path = store.sessions_folder(), f"{store.root()}/open-sessions-state.json"
        names = {name for name in names_in(folder) if not name.startswith(".")}
        claims = {name: at for name, at in _claims(claims_path).items() if name in names}
        new = set() if self._seen is None else names - self._seen
        likely = self._open | new | claims.keys()
        signals = [signal for name in likely for signal in _locked(name)]
        if time.monotonic() - self._scanned > SCAN_SECONDS:
            # A command that looks once must not pay for all of history.
            if self._seen is not None or not _explain_every_process(signals):
                signals += [signal for name in names - likely for signal in _locked(name)]
            self._seen, self._scanned = names, time.monotonic()
        self._open = {signal.id for signal in signals}
        watch.update([folder, claims_path], (f"{folder}/{name}" for name in likely | self._open))
        unlocked = {name: at for name, at in claims.items() if name not in self._open}
        return [*signals, *_resumed(unlocked, {signal.pid for signal in signals})]


def _explain_every_process(signals: list[Signal]) -> bool:
    """Whether these account for each Copilot that runs, as far as its logs can tell."""
    pids = {signal.pid for signal in signals}
    return bool(stamp(f"{store.root()}/logs")) and all(each.pid in pids for each in _running())


def _signal(session_id: str, pid: int, opened: float) -> Signal:
    folder = f"{store.sessions_folder()}/{session_id}"
    files = f"{folder}/{store.EVENTS}", f"{folder}/{store.WORKSPACE}"
    return Signal(session_id, pid, opened, "events", files=files)


def _claims(path: str) -> dict[str, float]:
    """The sessions that Copilot believes to be open, and since when. It is wrong after a kill."""
    try:
        with open_regular(path) as file:
            entries = json.loads(file.read(1 << 20)).items()
        return {
            key: datetime.fromisoformat(value["openedAt"]).timestamp() for key, value in entries
        }
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {}


def _locked(session_id: str) -> Iterator[Signal]:
    folder = f"{store.sessions_folder()}/{session_id}"
    for name in names_in(folder):
        pid = name.removeprefix("inuse.").removesuffix(".lock")
        if not (name.startswith("inuse.") and pid.isdecimal()):
            continue
        process, lock = processes.find(int(pid)), stamp(f"{folder}/{name}")
        # A kill leaves the file behind, and a later process may get the same pid.
        if process and lock and _holds(process, lock[1] / 1e9, f"{folder}/inuse.{pid}.hold"):
            yield _signal(session_id, process.pid, lock[1] / 1e9)


def _holds(process: processes.Process, locked: float, hold: str) -> bool:
    # Older versions have no `.hold` file to keep open.
    return processes.has_open(process.pid, hold) if stamp(hold) else process.started <= locked + 1


def _resumed(claims: dict[str, float], busy: set[int]) -> Iterator[Signal]:
    """A resumed session is locked only from its next prompt. Until then, a claim to it is
    believed if there is a Copilot process, with no other session, that could have made it."""
    if not claims:
        return
    for process in sorted(_running(), key=lambda process: -process.started):
        later = [name for name, at in claims.items() if at >= process.started]
        if later and process.pid not in busy:
            command = " ".join(processes.arguments(process.pid))
            name = min(later, key=lambda name: (name not in command, claims[name]))
            yield _signal(name, process.pid, claims.pop(name))


def _running() -> Iterator[processes.Process]:
    """Each process keeps `logs/process-<time>-<pid>.log` open."""
    folder = f"{store.root()}/logs"
    for name in names_in(folder):
        pid = name.removesuffix(".log").rpartition("-")[2]
        alive = pid.isdecimal() and processes.exists(int(pid))
        process = processes.find(int(pid)) if alive else None
        if process and processes.has_open(process.pid, f"{folder}/{name}"):
            yield process
