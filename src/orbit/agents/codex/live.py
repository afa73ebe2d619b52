"""Codex's live state. A held lock file means that a session is open. If the shared server holds
it, the server says what it is doing; otherwise that has to be read from its rollout."""

import json
import os
import time
from typing import TYPE_CHECKING, Any

from orbit import processes
from orbit.agents.codex import store
from orbit.agents.contract.live import Activity, Signal
from orbit.files import Stamp, names_in, open_regular, stamp
from orbit.model import Reason

if TYPE_CHECKING:
    from orbit.agents.codex.server import Connection

SHARED_SERVER = "shared server"
RETRY_SECONDS = 10
_HEX = "0123456789abcdef"
_ACTIVITIES: dict[str, Activity] = {"active": "working", "idle": "resting", "systemError": "failed"}
_REASONS: dict[str, Reason] = {"waitingOnApproval": "permission", "waitingOnUserInput": "question"}


class Probe:
    def __init__(self) -> None:
        self._locks: dict[str, Stamp | None] = {}
        self._holders: dict[str, int] = {}
        self._holders_read = 0.0
        self._parents: dict[str, str | None] = {}
        self._server: Connection | None = None
        self._retry_at = 0.0

    def look(self, watch: set[str]) -> list[Signal]:
        watch.add(store.locks_folder())
        signals: dict[str, Signal] = {}
        subagents = []
        for lock, pid in self._held_locks().items():
            if not (process := processes.find(pid)):
                continue
            thread = os.path.basename(lock).removesuffix(".lock")
            rollouts = _rollouts_of(thread, watch)
            signal = Signal(
                id=thread,
                pid=pid,
                opened=max(process.started, (self._locks[lock] or (0, 0))[1] / 1e9),
                source="lock and transcript",
                approvals_unseen=True,
                files=(*rollouts, f"{store.root()}/{store.TITLES}"),
            )
            if _is_shared_server(pid):
                signal = self._ask_server(signal._replace(background=SHARED_SERVER))
            elif not rollouts:
                signal = signal._replace(cwd=processes.directory(pid))
            parent = self._parent(rollouts[0]) if rollouts else None
            if parent is None:
                signals[thread] = signal
            else:
                subagents.append((parent, signal))
        for parent, subagent in subagents:
            if parent in signals:
                signals[parent] = _with_subagent(signals[parent], subagent)
        return list(signals.values())

    def stirred(self) -> bool:
        try:
            return self._server is not None and self._server.has_news()
        except (OSError, ValueError):
            self.close()
            return True

    def close(self) -> None:
        if self._server:
            self._server.close()
        self._server = None

    def _held_locks(self) -> dict[str, int]:
        folder = store.locks_folder()
        paths = [f"{folder}/{name}" for name in names_in(folder) if not name.startswith(".")]
        locks = {path: stamp(path) for path in paths}
        # Asking the kernel is slow. But a lock that a kill left behind can be taken unchanged.
        unheld = locks.keys() - self._holders.keys()
        due = unheld and time.monotonic() - self._holders_read > 1
        if locks != self._locks or due or not all(map(processes.exists, self._holders.values())):
            self._holders = processes.lock_holders(locks, "codex") if locks else {}
            self._locks, self._holders_read = locks, time.monotonic()
        return self._holders

    def _parent(self, rollout: str) -> str | None:
        if rollout not in self._parents:
            try:
                with open_regular(rollout) as file:
                    meta = json.loads(file.readline(1 << 22))["payload"]
                self._parents[rollout] = store.parent_of(dict(meta))
            except (OSError, ValueError, KeyError, TypeError, RecursionError):
                return None
        return self._parents[rollout]

    def _ask_server(self, signal: Signal) -> Signal:
        """The signal with the server's word in it, or as it is if the server gives none."""
        from orbit.agents.codex.server import Connection, Refused

        if time.monotonic() < self._retry_at:
            return signal
        try:
            self._server = self._server or Connection(store.server_socket())
            return _reported(signal, self._server.request("thread/read", threadId=signal.id))
        except (Refused, KeyError, TypeError):
            return signal
        except (OSError, ValueError):
            self.close()
            self._retry_at = time.monotonic() + RETRY_SECONDS
            return signal


def _is_shared_server(pid: int) -> bool:
    return os.path.exists(store.server_socket()) and "--listen" in processes.arguments(pid)


def _reported(signal: Signal, reply: dict[str, Any]) -> Signal:
    thread = reply["thread"]
    signal = signal._replace(cwd=str(thread.get("cwd") or ""))
    if not (activity := _ACTIVITIES.get(thread["status"]["type"])):
        return signal
    flags = thread["status"].get("activeFlags") or []
    reason = next((_REASONS[flag] for flag in flags if flag in _REASONS), None)
    return signal._replace(
        source=SHARED_SERVER, activity="blocked" if reason else activity, reason=reason
    )


def _with_subagent(parent: Signal, subagent: Signal) -> Signal:
    """A subagent's work, and its need for an answer, are its parent's."""
    parent = parent._replace(files=parent.files + subagent.files)
    if parent.activity != "blocked" and subagent.activity in ("blocked", "working"):
        return parent._replace(activity=subagent.activity, reason=subagent.reason)
    return parent


def _rollouts_of(thread: str, watch: set[str]) -> list[str]:
    """A thread's files from the day it began and from today. The index knows of any others."""
    moments = [time.time()]
    watch.add(store.day_folder(moments[0]))
    if store.is_time_ordered(thread) and not (digits := thread[:8] + thread[9:13]).strip(_HEX):
        moments.append(int(digits, 16) / 1000)
    folders = sorted(set(map(store.day_folder, moments)))
    names = ((folder, name) for folder in folders for name in sorted(names_in(folder)))
    return [f"{folder}/{name}" for folder, name in names if f"-{thread}" in name]
