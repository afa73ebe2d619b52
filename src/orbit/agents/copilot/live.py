"""Copilot CLI's live state. An `inuse.<pid>` file means that a session is open, and its events,
approvals included, say what it is doing."""

import json
import time

from orbit import processes
from orbit.agents.contract.live import FileProbe, Signal
from orbit.agents.copilot import store
from orbit.files import names_in, open_regular, stamp

SCAN_SECONDS = 5


class Probe(FileProbe):
    """Looks in every session's folder now and then, and in the likely ones every time."""

    def __init__(self) -> None:
        self._scanned = float("-inf")
        self._seen: set[str] = set()
        self._open: set[str] = set()

    def look(self, watch: set[str]) -> list[Signal]:
        folder, hints = store.sessions_folder(), f"{store.root()}/open-sessions-state.json"
        names = {name for name in names_in(folder) if not name.startswith(".")}
        new = names - self._seen if self._scanned > float("-inf") else set()
        likely = self._open | new | (names & _hinted(hints))
        candidates = likely
        if time.monotonic() - self._scanned > SCAN_SECONDS:
            candidates, self._seen, self._scanned = names, names, time.monotonic()
        signals = [signal for name in candidates for signal in _signals(f"{folder}/{name}", name)]
        self._open = {signal.id for signal in signals}
        watch.update([folder, hints], (f"{folder}/{name}" for name in likely | self._open))
        return signals


def _hinted(path: str) -> set[str]:
    """Sessions that Copilot believes to be open. It is wrong after a kill."""
    try:
        with open_regular(path) as file:
            return set(json.loads(file.read(1 << 20)))
    except (OSError, ValueError, TypeError, RecursionError):
        return set()


def _signals(folder: str, session_id: str) -> list[Signal]:
    signals = []
    for name in names_in(folder):
        pid = name.removeprefix("inuse.").removesuffix(".lock")
        if not (name.startswith("inuse.") and pid.isdecimal()):
            continue
        process, lock = processes.find(int(pid)), stamp(f"{folder}/{name}")
        # A kill leaves the file behind, and a later process may get the same pid.
        if process and lock and _holds(process, lock[1] / 1e9, f"{folder}/inuse.{pid}.hold"):
            files = f"{folder}/{store.EVENTS}", f"{folder}/{store.WORKSPACE}"
            signals.append(Signal(session_id, process.pid, lock[1] / 1e9, "events", files=files))
    return signals


def _holds(process: processes.Process, locked: float, hold: str) -> bool:
    # Older versions have no `.hold` file to keep open.
    return processes.has_open(process.pid, hold) if stamp(hold) else process.started <= locked + 1
