"""The first process in an agent's pane. It runs the agent through the user's login shell.

The shell is told to `claim` the launch once its rc files are done, however long they take and
whatever they read. Only one claim can succeed, so the agent starts exactly once.

The agent waits for whatever is imported here, so all the rest is in `minder`.
"""

import os
import signal
import termios

from orbit.actions import claim, shells
from orbit.tmux import handoff

# These are held back until the minder can handle them.
_HELD = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP)


def main(path: str) -> None:
    parcel, tmux = handoff.read(path), os.getppid()
    handoff.adopt(parcel["environment"])
    signal.pthread_sigmask(signal.SIG_BLOCK, _HELD)
    settings = termios.tcgetattr(0)
    shell = _start_shell(parcel["shell"], path)
    from orbit.actions import minder

    minder.handle_signals(path, parcel["launch"], tmux)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _HELD)
    minder.see_through(path, parcel, shell, settings)


def _start_shell(shell: str, path: str) -> int | None:
    """Its pid. None if it is of a kind that orbit cannot write for."""
    name = shells.name_of(shell)
    if name not in shells.KNOWN:
        return None
    argv = shells.login_argv(shell, claim.line_for(name, path))
    if pid := os.fork():
        return pid
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _HELD)
        handoff.execute(argv)
    finally:
        os._exit(126)
