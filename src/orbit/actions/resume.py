"""Bring a session into one of orbit's panes, and never into two places at once."""

import os
import signal

from orbit import paths, processes
from orbit.actions.ready import current, wait_until
from orbit.actions.start import start
from orbit.agents.contract.launch import launcher
from orbit.agents.contract.store import is_gone
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, State
from orbit.records import dispatches, kept, launches
from orbit.sessions.monitor import take_snapshot
from orbit.tmux import panes, server

EXIT_PATIENCE = 15.0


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
    _require_local(session)
    # Two orbits that claim one session at the same moment must not both get it.
    with dispatches.starting():
        session = current(session, config)
        status = session.status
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
        return _start_again(session, cwd or session.cwd, config, size)


def _require_local(session: Session) -> None:
    if session.host:
        remedy = "attach to it from the dashboard, or run `orbit resume` there"
        raise OrbitError(f"the session is on {session.host}; {remedy}")
    server.require()


def _start_again(session: Session, cwd: str, config: Config, size: tuple[int, int] | None) -> str:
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
    return start(
        session.agent,
        cwd,
        config,
        # With no prompt there is no conversation, and the agent would refuse the id.
        resume=session.id if session.path else None,
        join=bool(session.status.background and session.path),
        args=earlier.args if earlier else (),
        env=earlier.env if earlier and pane else None,
        tags=earlier.tags if earlier and pane else None,
        pane=pane.id if pane else None,
        size=size,
    ).pane


def is_at_prompt(pane: panes.Pane) -> bool:
    """Whether all that runs below a pane's shell is the shell's own helpers, with no job."""
    try:
        jobs = (p for p in processes.descendants(pane.pid) if os.getsid(p.pid) == pane.pid)
        return all(os.getpgid(job.pid) == pane.pid for job in jobs)
    except OSError:
        return False


def can_take_over(session: Session) -> bool:
    """Whether ending its process now would cut no turn short and drop no question."""
    status = session.status
    at_rest = status.state in (State.FINISHED, State.IDLE) or status.reason == "error"
    return at_rest or bool(status.background or status.pane)


def take_over(session: Session, config: Config, size: tuple[int, int] | None = None) -> str:
    """End the process that has an idle session open elsewhere, and resume it in a pane."""
    _require_local(session)
    session = current(session, config)
    status = session.status
    if status.pid and not status.pane and not status.background:
        if not can_take_over(session):
            raise OrbitError(
                "the session is busy in its own terminal; take it over once it is idle"
            )
        if not os.path.isdir(session.cwd):
            raise DirectoryGone(session)
        rows = take_snapshot(config, live_only=True).sessions
        if any(
            r.status.running and r.status.pid == status.pid and r.id != session.id for r in rows
        ):
            raise OrbitError(
                f"pid {status.pid} also runs another session; switch to this one there"
            )
        end_process(status.pid)
    return resume(session, config, size=size, share=True)


def end_process(pid: int) -> None:
    """Ask a process to exit, and see that it does."""
    try:
        os.kill(pid, signal.SIGTERM)
    except ProcessLookupError:
        return
    except PermissionError:
        raise OrbitError(
            f"pid {pid} belongs to another user; quit it in its own terminal"
        ) from None
    if not wait_until(lambda: processes.find(pid) is None, EXIT_PATIENCE):
        raise OrbitError(f"pid {pid} did not exit when asked; quit it in its own terminal")
