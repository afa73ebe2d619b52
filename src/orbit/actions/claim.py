"""What the login shell runs once its rc files are done. Only the first claim of a launch counts.

The agent waits for whatever is imported here, in a Python without site-packages.
"""

import os
import signal
import sys
import termios

from orbit.actions import shells
from orbit.tmux import handoff

CLEAR = b"\x1b[H\x1b[2J\x1b[3J"


def line_for(shell: str, path: str) -> str:
    """The line that makes a shell on this terminal claim the parcel at `path`."""
    call = handoff.python_call(__name__, "main", path, shell, os.ttyname(0))
    return shells.evaluate(shell, call)


def main(path: str, shell: str, tty: str) -> None:
    """Print the lines that start the agent, unless they have been printed before."""
    try:
        parcel = handoff.read(path)
        os.unlink(path)
    except FileNotFoundError:
        return
    terminal = os.open(tty, os.O_RDWR | os.O_NOCTTY)
    # Nothing that was typed at the shell may become the agent's first prompt.
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    termios.tcflush(terminal, termios.TCIFLUSH)
    os.write(terminal, CLEAR)
    variables = shells.overrides(parcel["environment"], os.environ)
    lines = shells.script(shell, parcel["argv"], parcel["cwd"], variables, tty)
    sys.stdout.buffer.write(os.fsencode(lines))
