"""Give every open session its state, from its agent's signal and its transcript."""

import os
from functools import partial

from orbit import paths
from orbit.agents import AGENTS
from orbit.agents.contract.live import Signal, new_probe
from orbit.model import Session, State, Status
from orbit.sessions.commands import CommandWatch
from orbit.sessions.evidence import Look
from orbit.sessions.state import resolve

# Seconds after a turn by which its transcript is complete.
SETTLED = 10.0
_URGENCY = {"blocked": 0, "failed": 0, "working": 1}


class Signals:
    def __init__(self) -> None:
        self._probes = {agent: new_probe(agent) for agent in AGENTS}
        self._commands = CommandWatch()
        self._scratch = {paths.scratch(), os.path.realpath(paths.scratch())}
        self._open: dict[str, tuple[str, Signal]] = {}

    def gather(self, look: Look) -> None:
        """Find the open sessions, and index what their transcripts have gained."""
        for agent, probe in self._probes.items():
            # Two processes can have one session open. The one that needs the user speaks for it.
            signals = probe.look(look.watch)
            signals.sort(key=lambda signal: _URGENCY.get(signal.activity or "", 2), reverse=True)
            look.signals.update((signal.id, (agent, signal)) for signal in signals)
            look.pids.update(signal.pid for signal in signals)
        # One that has just closed may have written its last lines.
        for agent, signal in (self._open | look.signals).values():
            if not (look.states_only and signal.activity == "working"):
                files = look.catalogue.update_session(agent, signal.id, signal.files)
                # An agent that says when it rests says when it wakes, so its files can wait.
                if signal.activity != "resting" or look.now - (signal.since or look.now) < SETTLED:
                    look.watch |= files
        self._open = look.signals

    def amend(self, look: Look) -> None:
        by_terminal: dict[int, list[tuple[float, str]]] = {}
        for agent, signal in look.signals.values():
            has_started = partial(self._commands.has_started, signal.pid)
            details = look.details(signal.id)
            status, provisional = resolve(signal, details, look.now, has_started)
            look.provisional |= provisional
            blank = Session(agent, signal.id, signal.title, signal.cwd, modified=signal.opened)
            look.set_status(blank, status)
            if look.rows[signal.id].cwd in self._scratch:
                del look.rows[signal.id]
            elif not signal.background:
                latest = max(signal.opened, details.at)
                by_terminal.setdefault(signal.pid, []).append((latest, signal.id))
        self._commands.forget_closed_calls()
        for pid, sessions in by_terminal.items():
            for _, session_id in sorted(sessions)[:-1]:
                _set_aside(look, session_id, pid)

    def stirred(self) -> bool:
        return any([probe.stirred() for probe in self._probes.values()])  # noqa: C419 - ask all

    def close(self) -> None:
        for probe in self._probes.values():
            probe.close()


def _set_aside(look: Look, session_id: str, pid: int) -> None:
    """After `/new`, some agents keep the earlier session open. At rest, it is a dormant row."""
    row = look.rows[session_id]
    if row.status.state is State.FINISHED or row.status.reason in ("error", "plan"):
        if row.path:
            look.rows[session_id] = row._replace(status=Status(pid=pid))
        else:
            del look.rows[session_id]
