"""Work out which session each pane holds, give it its status, and keep the pane's tags true."""

import contextlib
import os
import zlib

from orbit import paths, processes
from orbit.agents import AGENTS
from orbit.agents.contract.launch import Sighting, launcher
from orbit.agents.contract.live import Signal
from orbit.errors import OrbitError
from orbit.files import write_atomic
from orbit.model import Session, State, Status
from orbit.records import aliases, launches
from orbit.sessions.evidence import Look
from orbit.sessions.pane_state import (
    Opening,
    Phase,
    from_sighting,
    is_premature,
    screen_counts,
    while_starting,
)
from orbit.text import one_line
from orbit.tmux import keyboard, panes, server
from orbit.tmux.panes import Pane

# A row has this id until its agent has chosen one.
UNNAMED = "new-"
PATIENCE = 2.0


class Join:
    def __init__(self, streaming: bool) -> None:
        self._streaming = streaming
        self._lineages: dict[tuple[int, float], list[int]] = {}
        # What each pane's title last said, and since when.
        self._titles: dict[str, tuple[State | None, float]] = {}
        self._open: set[str] = set()
        self._commands: list[server.Command] = []
        self._eager = False
        self.is_starting = False

    def is_outdated(self, look: Look, listed: list[Pane]) -> bool:
        """Whether an agent has come or gone, or a pane's process has, since the last listing."""
        alive = all(processes.exists(pane.pid) for pane in listed if not pane.dead)
        return bool(listed) and (not alive or self._open != look.signals.keys())

    def amend(self, look: Look, listed: list[Pane], can_ask: bool) -> bool:
        """Returns whether a pane may change with no file to show it."""
        # A dispatch's own record says all there is to say about its pane.
        listed = [pane for pane in listed if not pane.dead and pane.tags["role"] != "dispatch"]
        self._open, self._commands, self._eager = set(look.signals), [], False
        phases = {pane.id: Phase.parse(pane.tags["phase"]) for pane in listed}
        starting = [p.id for p in listed if phases[p.id].is_starting and p.tags["agent"] in AGENTS]
        self.is_starting = bool(starting)
        telling = [each for each in starting if screen_counts(phases[each], look.now)]
        screens: dict[str, str] = {}
        with contextlib.suppress(server.TmuxError):
            screens = keyboard.capture_all(telling if can_ask else [], PATIENCE)
        inside = self._signals_by_pane(look, listed)
        # Where an agent's own process is watched, the pane's end would end that too.
        look.pids.update(p.pid for p in listed if p.id not in inside and processes.exists(p.pid))
        # Should two panes name one session, the one where it still runs has it.
        for pane in sorted(listed, key=lambda pane: phases[pane.id].name == "exit"):
            row = self._occupant(look, pane, phases[pane.id], inside.get(pane.id, []), screens)
            if row:
                status = row.status._replace(where="orbit", pane=pane.id, on_screen=pane.on_screen)
                look.rows[row.id] = row._replace(status=status, cwd=_directory(row, pane))
                self._retag(pane, look.rows[row.id])
        if self._commands and can_ask:
            # A pane may close meanwhile. What is left undone is done on the next look.
            with contextlib.suppress(server.TmuxError):
                server.run_all(self._commands, timeout=PATIENCE)
            server.announce_change()
        return self._eager or self.is_starting

    def _signals_by_pane(self, look: Look, listed: list[Pane]) -> dict[str, list[Signal]]:
        """Those of each pane's outermost agent. One that it runs as a tool is not the pane's."""
        by_pid = {pane.pid: pane.id for pane in listed}
        known, self._lineages = self._lineages, {}
        found: dict[str, list[tuple[int, Signal]]] = {}
        for _, signal in look.signals.values():
            if signal.background or signal.id not in look.rows:
                continue
            key = signal.pid, signal.opened
            lineage = self._lineages[key] = known.get(key) or list(processes.lineage(signal.pid))
            for depth, pid in enumerate(lineage):
                if pid in by_pid:
                    found.setdefault(by_pid[pid], []).append((depth, signal))
        outermost = {pane: min(depth for depth, _ in each) for pane, each in found.items()}
        return {
            pane: [signal for depth, signal in each if depth == outermost[pane]]
            for pane, each in found.items()
        }

    def _occupant(
        self, look: Look, pane: Pane, phase: Phase, inside: list[Signal], screens: dict[str, str]
    ) -> Session | None:
        row = _current(look, inside)
        agent, launch = pane.tags["agent"], pane.tags["launch"]
        if agent not in AGENTS or not launch or not phase.name:
            return row
        if phase.name == "exit":
            return row or _exited(look, pane, phase)
        sighting = None if phase.name == "shell" else self._sight(look, pane, row)
        if row is None:
            row = _named(look, pane, sighting)
            if row.status.running and (row.status.pane or not row.status.background):
                return None  # It has been opened somewhere else.
            if not launcher(agent).STATE_IN_TITLE and is_premature(sighting, phase, look.now):
                sighting = None
            if not row.status.running and (sighting or not phase.is_starting or _moved(row, phase)):
                unsignalled = Signal(row.id, pane.pid, launches.started_at(launch), "")
                row = self._by_sighting(look, row, sighting, unsignalled)
        elif launcher(agent).STATE_IN_TITLE and not row.status.preparing:
            row = self._by_title(look, row, sighting, inside)
        elif sighting and sighting.waiting_for and row.status.reason == sighting.reason != "error":
            # The hook names the very call. The transcript only lists those that are open.
            # Of an error it is the transcript that has the words, and the hook only a kind.
            row = row._replace(status=row.status._replace(waiting_for=sighting.waiting_for))
        if not phase.is_starting:
            return row
        return self._starting(look, pane, phase, row, screens.get(pane.id, ""))

    def _sight(self, look: Look, pane: Pane, row: Session | None) -> Sighting | None:
        agent = launcher(pane.tags["agent"])
        state = row.status.state if row else None
        if not agent.STATE_IN_TITLE and state not in (None, State.NEEDS_ATTENTION):
            return None
        sighting = agent.sight(pane.title, launches.folder(pane.tags["launch"]), look.watch)
        if not (agent.STATE_IN_TITLE and sighting and self._streaming):
            return sighting
        self._eager |= sighting.state is not State.FINISHED or state not in (None, State.FINISHED)
        if self._titles.get(pane.id, (None, 0))[0] is not sighting.state:
            self._titles[pane.id] = sighting.state, look.now
        # The transcript lags a turn's end, and is given a moment from when the title told of it.
        at_rest = sighting.state is State.FINISHED
        return sighting._replace(since=self._titles[pane.id][1]) if at_rest else sighting

    def _by_title(
        self, look: Look, row: Session, sighting: Sighting | None, inside: list[Signal]
    ) -> Session:
        named = [each for each in inside if sighting and each.id.startswith(sighting.session_id)]
        if not named:
            return row
        if named[0].id != row.id and row.status.state is State.FINISHED:
            look.rows[row.id] = row._replace(status=Status(pid=row.status.pid))
        return self._by_sighting(look, look.rows[named[0].id], sighting, named[0])

    def _by_sighting(
        self, look: Look, row: Session, sighting: Sighting | None, signal: Signal
    ) -> Session:
        if row.id not in look.signals and row.path:
            look.watch |= look.catalogue.update_session(row.agent, row.id, (row.path,))
        status, provisional = from_sighting(sighting, signal, look.details(row.id), look.now)
        look.provisional |= provisional
        return row._replace(status=status)

    def _starting(self, look: Look, pane: Pane, phase: Phase, row: Session, screen: str) -> Session:
        agent = launcher(pane.tags["agent"])
        last_line = one_line(screen.rstrip().rpartition("\n")[2])
        opening = Opening(last_line, agent.startup_dialog(screen), agent.takes_prompts(screen))
        opened = row.status if row.status.state is not State.IDLE else None
        status = while_starting(phase, opening, opened, pane.cursor_x, look.now)
        if status:
            return row._replace(status=status._replace(pid=row.status.pid))
        # Only if the agent has not exited since the panes were listed.
        unchanged = f"#{{==:#{{@orbit_phase}},{pane.tags['phase']}}}"
        ready = f"set-option -p -t '{pane.id}' @orbit_phase 'ready {look.now:.1f}'"
        self._commands.append(["if-shell", "-F", "-t", pane.id, unchanged, ready])
        return row

    def _retag(self, pane: Pane, row: Session) -> None:
        caption = one_line(f"{paths.short(row.cwd)} · {row.title or AGENTS[row.agent].label}", 100)
        # tmux 3.4 prints a backslash before `$`.
        if caption.replace("\\", "") != pane.caption.replace("\\", ""):
            self._commands.append(panes.caption_command(pane.id, caption))
        is_new = row.id != pane.tags["session"] and not row.id.startswith(UNNAMED)
        if is_new and pane.tags["agent"]:
            aliases.add(temporary_id(pane), row.id)
            self._commands += panes.tag_commands(pane.id, agent=row.agent, session=row.id)
            if launch := launches.load(pane.tags["launch"]):
                args = launch.args if launch.agent == row.agent else []
                with contextlib.suppress(OrbitError):
                    launches.save(launch._replace(agent=row.agent, session=row.id, args=args))


def temporary_id(pane: Pane) -> str:
    """What stands for the next session that the pane's agent names. Lists show only its start."""
    launch, last = pane.tags["launch"], pane.tags["session"]
    return f"{UNNAMED}{zlib.crc32(os.fsencode(launch + last)):08x}{launch[-6:]}"


def _current(look: Look, inside: list[Signal]) -> Session | None:
    """Of the sessions that one process has open, the one that it shows."""
    rows = [look.rows[signal.id] for signal in inside if look.rows[signal.id].status.running]
    return max(rows, key=lambda row: row.modified, default=None)


def _named(look: Look, pane: Pane, sighting: Sighting | None) -> Session:
    """The row that a pane names, for when no process in it has a session open."""
    session_id = pane.tags["session"]
    if sighting and not session_id.startswith(sighting.session_id):
        start = sighting.session_id
        whole = launcher(pane.tags["agent"]).STATE_IN_TITLE is False
        session_id = start if whole else next((i for i in look.rows if i.startswith(start)), "")
    session_id = session_id or temporary_id(pane)
    started = launches.started_at(pane.tags["launch"])
    blank = Session(pane.tags["agent"], session_id, cwd=pane.tags["cwd"], modified=started)
    return look.row(session_id) or blank


def _exited(look: Look, pane: Pane, phase: Phase) -> Session | None:
    row = _named(look, pane, None)
    # A server may hold the session for a while after its last viewer has quit.
    lingers = row.status.background and row.status.state is State.FINISHED and not row.status.pane
    if row.status.running and not lingers:
        return None
    source = (
        f"the agent exited with code {phase.number:.0f}" if phase.number else "the agent exited"
    )
    return row._replace(status=Status(State.SHELL, source, background=row.status.background))


def _moved(row: Session, phase: Phase) -> bool:
    """An agent with no signal of its own has at least this to show that it is past starting."""
    return bool(row.path) and phase.name == "agent" and row.modified > phase.number


def _directory(row: Session, pane: Pane) -> str:
    """A transcript keeps naming its first directory after it is resumed in another."""
    here = pane.tags["cwd"]
    if not here or here == row.cwd:
        return row.cwd
    # A new session may have gone where its own arguments sent it. Then the transcript is right.
    has_moved = has_resumed(pane.tags["launch"], row.id) or not os.path.isdir(row.cwd)
    return here if has_moved else row.cwd


def note_resumed(launch_id: str, session_id: str) -> None:
    with contextlib.suppress(OSError):
        write_atomic(_resumed_mark(launch_id, session_id), b"", sync=False)


def has_resumed(launch_id: str, session_id: str) -> bool:
    """Whether the launch was made to resume that session, which then works in its directory."""
    return os.path.exists(_resumed_mark(launch_id, session_id))


def _resumed_mark(launch_id: str, session_id: str) -> str:
    return os.path.join(launches.folder(launch_id), f"resumed-{os.path.basename(session_id)}")
