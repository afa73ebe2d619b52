"""Stop a session's agent and close its pane. The transcript is left as it is."""

import os

from orbit import processes, termination
from orbit.actions.patience import wait_until
from orbit.actions.ready import current
from orbit.actions.resume import is_at_prompt
from orbit.actions.start import command_of
from orbit.agents.contract.launch import launcher
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, State, Status
from orbit.processes import Process
from orbit.records import launches
from orbit.tmux import layout, panes, server

# How long the pane's processes get to leave after the hang-up. Copilot takes about 3 s.
HANG_UP_PATIENCE = 5.0
TURN_PATIENCE = 15.0
# What a shell runs for its rc files or its prompt looks like a job, but not for long.
PROMPT_PATIENCE = 0.5


def is_busy(session: Session) -> bool:
    """Whether stopping it would cut a turn short or drop a question."""
    status = session.status
    busy = status.state in (State.WORKING, State.NEEDS_ATTENTION)
    return busy and status.running and not status.preparing and status.reason != "error"


def runs_users_job(session: Session) -> bool:
    """Whether the user has something running in the shell that its agent left behind."""
    pane = _pane_of(session)
    return pane is not None and _holds_users_job(pane, session.status)


def _pane_of(session: Session) -> panes.Pane | None:
    return panes.find_pane(session.status.pane) if session.status.pane else None


def _holds_users_job(pane: panes.Pane, status: Status) -> bool:
    if not pane.tags["phase"].startswith("exit"):
        return False
    # An agent that was started again by hand is one of that shell's jobs.
    agent = None if status.background else status.pid
    return not wait_until(lambda: is_at_prompt(pane, but_for=agent), PROMPT_PATIENCE, 0.1)


def kill(session: Session, config: Config, *, force: bool = False, is_fresh: bool = False) -> None:
    """Returns once it is seen to have stopped.

    `force` lets it end another terminal's agent, or the user's job in the pane's shell.
    `is_fresh` says that the row was taken just now.
    """
    if session.host:
        from orbit.actions import remote

        remote.kill(session, config, elsewhere=force)
        return
    # Even a fresh row may lack its pane only because tmux did not answer.
    if not (is_fresh and session.status.pane):
        session = current(session, config, states_only=True)
    status = session.status
    if status.dispatch and status.state is not State.IDLE:
        from orbit.actions.dispatch import stop

        stop(session)
        return
    if not status.running:
        raise OrbitError("the session is not running, so there is nothing to stop")
    pane = _pane_of(session)
    if pane and not force and _holds_users_job(pane, status):
        raise OrbitError("a command of yours is running in its shell; add --force to end that too")
    if status.background:
        _stop_in_background(session, config)
        if status.pane:
            close_pane(status.pane, spare=status.pid)
    elif pane:
        _close(pane, agent=status.pid)
    elif status.pid and not status.pane:
        _kill_elsewhere(session, status.pid, config, force)
    server.announce_change()


def _kill_elsewhere(session: Session, pid: int, config: Config, force: bool) -> None:
    from orbit.actions.takeover import end_elsewhere, refuse_if_shared

    refuse_if_shared(session, config, "stop this one there")
    if not force:
        place = f"{processes.terminal(pid) or 'no terminal'}, pid {pid}"
        raise OrbitError(f"the session runs outside orbit ({place}); add --force to end it")
    doomed = processes.descendants(pid)
    end_elsewhere(pid)
    _end_all(doomed)


def close_pane(pane_id: str, spare: int | None = None, agent: int | None = None) -> None:
    """Close a pane, and end what its agent started, except for `spare` and what is below it.

    `agent` is its pid, which tells one that was started by hand from the user's other jobs.
    """
    if pane := panes.find_pane(pane_id):
        _close(pane, spare, agent)


def _close(pane: panes.Pane, spare: int | None = None, agent: int | None = None) -> None:
    doomed = processes.descendants(pane.pid)
    if pane.tags["phase"].startswith("exit"):
        # What the user has put in the background of a shell is theirs.
        doomed = [each for each in doomed if agent in set(processes.lineage(each.pid))]
    doomed = [each for each in doomed if not spare or spare not in processes.lineage(each.pid)]
    # First, as an agent can kill its own session and this process with it.
    launches.mark_ended(pane.tags["launch"])
    layout.kill_pane(pane.id)
    on_its_terminal = [each for each in doomed if _session_of(each) == pane.pid]
    wait_until(lambda: not termination.alive(on_its_terminal), HANG_UP_PATIENCE)
    _end_all(doomed)
    launches.forget(pane.tags["launch"])


def _stop_in_background(session: Session, config: Config) -> None:
    launcher(session.agent).stop_in_background(session, command_of(session.agent, config))
    if not wait_until(lambda: not is_busy(current(session, config)), TURN_PATIENCE, 0.2):
        raise OrbitError(f"the {session.status.background} is still at work on it; try again")


def _end_all(doomed: list[Process]) -> None:
    """Agents run their tools in sessions of their own, which no hang-up reaches."""
    if survivors := termination.end_all(doomed):
        raise OrbitError(f"pid {survivors[0].pid} is still running; end it by hand")


def _session_of(process: Process) -> int | None:
    try:
        return os.getsid(process.pid)
    except OSError:
        return None
