"""Move a session here from another terminal, once that cuts nothing short."""

import contextlib
import os
import signal
from collections.abc import Callable

from orbit import processes
from orbit.actions.patience import wait_until
from orbit.actions.ready import current
from orbit.actions.resume import DirectoryGone, require_local, resume
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, State
from orbit.sessions.monitor import take_snapshot
from orbit.tmux import server
from orbit.tmux.handoff import UNDO_MODES

EXIT_PATIENCE = 15.0


def can_take_over(session: Session) -> bool:
    """Whether ending its process now would cut no turn short and drop no question."""
    status = session.status
    at_rest = status.state in (State.FINISHED, State.IDLE) or status.reason == "error"
    return at_rest or bool(status.background or status.pane)


def wait_until_idle(
    session: Session, config: Config, is_wanted: Callable[[], bool] = lambda: True
) -> None:
    wait_until(
        lambda: not is_wanted() or can_take_over(current(session, config)), float("inf"), 0.5
    )


def take_over(session: Session, config: Config, size: tuple[int, int] | None = None) -> str:
    """End the process that has an idle session open elsewhere, and resume it in a pane."""
    require_local(session)
    # Nothing is ended there that cannot be started here.
    server.require()
    session = current(session, config)
    status = session.status
    if status.pid and not status.pane and not status.background:
        if not can_take_over(session):
            raise OrbitError(
                "the session is busy in its own terminal; take it over once it is idle"
            )
        if not os.path.isdir(session.cwd):
            raise DirectoryGone(session)
        refuse_if_shared(session, config, "switch to this one there")
        end_elsewhere(status.pid)
    return resume(session, config, size=size, share=True)


def refuse_if_shared(session: Session, config: Config, remedy: str) -> None:
    """Ending a process ends every session that it runs."""
    pid, rows = session.status.pid, take_snapshot(config, live_only=True).sessions
    if any(row.status.running and row.status.pid == pid and row.id != session.id for row in rows):
        raise OrbitError(f"pid {pid} also runs another session; {remedy}")


def end_elsewhere(pid: int) -> None:
    """Ask an agent in another terminal to exit, and see that it does."""
    _tidy_terminal_of(pid)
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


def _tidy_terminal_of(pid: int) -> None:
    """Some agents die of the signal with their modes on. Afterwards is too late to undo them,
    as the shell has by then drawn its prompt and set modes of its own."""
    if tty := processes.terminal(pid):
        with contextlib.suppress(OSError):
            descriptor = os.open(tty, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
            with open(descriptor, "wb", buffering=0) as terminal:
                terminal.write(UNDO_MODES)
