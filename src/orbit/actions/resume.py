"""Bring a session into one of orbit's panes, and never into two places at once."""

import os

from orbit import paths, processes
from orbit.actions.ready import current
from orbit.actions.start import existing_directory, start
from orbit.agents.contract.launch import launcher
from orbit.agents.contract.store import is_gone
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, State
from orbit.records import aliases, dispatches, kept, launches
from orbit.sessions.occupancy import has_resumed, note_resumed, temporary_id
from orbit.tmux import panes, server


class LiveElsewhere(OrbitError):
    """Another terminal has the session open."""

    def __init__(self, session: Session, pid: int) -> None:
        self.session, self.pid, self.tty = session, pid, processes.terminal(pid)
        self.place = f"{self.tty}, pid {pid}" if self.tty else f"pid {pid}, with no terminal"
        if session.status.background:
            self.place = f"the {session.status.background}; probably shown on {self.place}"
        remedy = f"go there, or run `orbit resume {session.id} --take-over`"
        super().__init__(f"the session is already running elsewhere ({self.place}); {remedy}")


class DirectoryGone(OrbitError):
    def __init__(self, session: Session) -> None:
        self.session = session
        self.problem = (
            f"{paths.tilde(session.cwd)} no longer exists"
            if session.cwd
            else "its directory is unknown"
        )
        remedy = "choose another with --dir, or bring its worktree back with --rebuild"
        super().__init__(f"cannot resume the session: {self.problem}; {remedy}")


def resume(
    session: Session,
    config: Config,
    *,
    cwd: str | None = None,
    size: tuple[int, int] | None = None,
    share: bool = False,
) -> str:
    """The pane that runs `session`, starting its agent there if need be. See `wait_ready`.

    `share` opens a session that a background server holds even if another terminal shows it.
    """
    require_local(session)
    # Two orbits that claim one session at the same moment must not both get it.
    with dispatches.starting():
        session = current(session, config)
        status = session.status
        if cwd is not None:
            _refuse_to_move_if_live(session, existing_directory(cwd))
        if status.pane and status.state is not State.SHELL:
            return status.pane
        if status.background:
            viewer = None if share else launcher(session.agent).viewer(session)
            if viewer:
                raise LiveElsewhere(session, viewer)
        elif status.pid:
            raise LiveElsewhere(session, status.pid)
        if cwd is None and not os.path.isdir(session.cwd):
            raise DirectoryGone(session)
        return _start_again(session, cwd, config, size)


def require_local(session: Session) -> None:
    if session.host:
        remedy = "attach to it from the dashboard, or run `orbit resume` there"
        raise OrbitError(f"the session is on {session.host}; {remedy}")


def _refuse_to_move_if_live(session: Session, cwd: str) -> None:
    status = session.status
    if status.state is State.SHELL or not (status.running or status.pid):
        return
    if status.background and not status.pane and not os.path.isdir(session.cwd):
        return  # The pane that joins it has to start somewhere.
    if os.path.realpath(cwd) != os.path.realpath(session.cwd):
        remedy = "stop it first, or leave out --dir"
        raise OrbitError(f"the session is already running in {paths.tilde(session.cwd)}; {remedy}")


def _start_again(
    session: Session, cwd: str | None, config: Config, size: tuple[int, int] | None
) -> str:
    kept.put_back(session.id)
    if session.path and is_gone(session.agent, session.path):
        raise OrbitError(f"its transcript {paths.tilde(session.path)} is gone; start a new session")
    pane = panes.find_pane(session.status.pane) if session.status.pane else None
    earlier = launches.load(pane.tags["launch"]) if pane else None
    if pane is None:
        interrupted = [each for each in launches.load_all() if each.session == session.id]
        earlier = next((each for each in interrupted if "wave" not in each.tags), None)
    elif not is_at_prompt(pane):
        # The user is running something of their own in that shell, which is theirs to keep.
        panes.set_tags(pane.id, agent="", session="", launch="", phase="")
        pane = None
    if not cwd and earlier and has_resumed(earlier.id, session.id) and os.path.isdir(earlier.cwd):
        cwd = earlier.cwd
    started = start(
        session.agent,
        cwd or session.cwd,
        config,
        # With no prompt there is no conversation, and the agent would refuse the id.
        resume=session.id if session.path else None,
        join=bool(session.status.background and session.path),
        args=earlier.args if earlier else (),
        env=earlier.env if earlier and pane else None,
        tags=earlier.tags if earlier and pane else None,
        pane=pane.id if pane else None,
        size=size,
    )
    if opened := panes.find_pane(started.pane):
        if session.path:
            note_resumed(opened.tags["launch"], session.id)
            server.announce_change()
        else:
            aliases.add(session.id, opened.tags["session"] or temporary_id(opened))
    return started.pane


def is_at_prompt(pane: panes.Pane, but_for: int | None = None) -> bool:
    """Whether all that runs below a pane's shell is the shell's own helpers, with no job.

    The job that `but_for` belongs to does not count, nor what that process has started.
    """
    try:
        groups = {pane.pid, os.getpgid(but_for or pane.pid)}
        return all(
            os.getpgid(each.pid) in groups or but_for in set(processes.lineage(each.pid))
            for each in processes.descendants(pane.pid)
            if os.getsid(each.pid) == pane.pid
        )
    except OSError:
        return False
