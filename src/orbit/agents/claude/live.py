"""Claude Code's live state: each running process keeps `sessions/<pid>.json` up to date."""

import json
from typing import Any

from orbit import processes
from orbit.agents.claude import store
from orbit.agents.contract.live import Activity, FileProbe, Signal
from orbit.agents.contract.store import Walk
from orbit.files import Stamp, names_in, open_regular, stamp
from orbit.model import Reason

# "shell" is a finished turn that left a command running in the background.
_ACTIVITIES: dict[str, Activity] = {
    "": "starting",
    "busy": "working",
    "waiting": "blocked",
    "idle": "resting",
    "shell": "resting",
}
_REASONS: dict[str, Reason] = {"input needed": "question", "dialog open": "dialog"}


class Probe(FileProbe):
    def __init__(self) -> None:
        self._read: dict[str, tuple[Stamp | None, dict[str, Any]]] = {}

    def look(self, watch: set[str]) -> list[Signal]:
        folder = f"{store.root()}/sessions"
        watch.add(folder)
        paths = [f"{folder}/{name}" for name in names_in(folder) if name.endswith(".json")]
        self._read = {path: self._status(path) for path in paths}
        signals = []
        for path, (_, status) in self._read.items():
            try:
                alive = _is_alive(status)
                # A spare is a worker with no session yet; a parked one only shows another's.
                if alive and not status.get("spare") and not status.get("parkedJobId"):
                    signals.append(_signal(status, watch))
            except (KeyError, TypeError, ValueError):
                alive = True
            # A killed process leaves its file behind for good.
            if alive:
                watch.add(path)
        return signals

    def _status(self, path: str) -> tuple[Stamp | None, dict[str, Any]]:
        version, previous = stamp(path), self._read.get(path, (None, {}))
        if version == previous[0]:
            return previous
        try:
            with open_regular(path) as file:
                text = file.read(1 << 16).decode(errors="replace")
            # It is overwritten in place and then cut, so the old text's end may still follow.
            return version, dict(json.JSONDecoder().raw_decode(text)[0])
        except (OSError, ValueError, TypeError, RecursionError):
            return previous


def _is_alive(status: dict[str, Any]) -> bool:
    process = processes.find(int(status["pid"]))
    if process is None:
        return False
    # The pid may have been reused.
    if process.start_ticks and "procStart" in status:
        return process.start_ticks == str(status["procStart"])
    return process.started <= float(status["startedAt"]) / 1000 + 1


def _signal(status: dict[str, Any], watch: set[str]) -> Signal:
    session_id, cwd = str(status["sessionId"]), str(status.get("cwd") or "")
    transcript = store.transcript_of(session_id, cwd)
    subagents = f"{transcript.removesuffix('.jsonl')}/subagents"
    activity = _ACTIVITIES.get(status.get("status") or "")
    if activity != "resting":
        watch.add(subagents)
    return Signal(
        id=session_id,
        pid=int(status["pid"]),
        opened=_seconds(status, "startedAt") or 0,
        source="status file" if activity else "guess from transcript",
        activity=activity,
        reason=_REASONS.get(status.get("waitingFor") or "", "permission"),
        since=_seconds(status, "statusUpdatedAt"),
        prompted=_seconds(status, "promptedAt"),
        cwd=cwd,
        # An automatic name lingers after /clear, so only a background job goes by it.
        title=str(status.get("name") or "") if status.get("jobId") else "",
        background="background job" if status.get("kind") == "bg" else None,
        files=(transcript, *store.subagent_files(subagents, Walk())),
    )


def _seconds(status: dict[str, Any], key: str) -> float | None:
    return float(status[key]) / 1000 if status.get(key) else None
