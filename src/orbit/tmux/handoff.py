"""Hand this process's environment to a new pane, which would otherwise inherit the server's.

It travels in a private file that is read once, as an argv would show its secrets to every user.
Every agent waits twice for a Python without site-packages to import this, and json or typing
would double that time.
"""

import contextlib
import marshal
import os
import sys
import time
from collections.abc import Mapping, Sequence

from orbit.files import create_private, names_in, stamp
from orbit.tmux import server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# These describe the terminal, which is now the pane.
OF_THE_PANE = ("TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "PWD")
# These describe the terminal, the shell or the dispatch that orbit was started from.
LEFT_BEHIND = (
    *("COLUMNS", "LINES", "GPG_TTY", "SSH_TTY", "STY", "WINDOW", "OLDPWD", "SHLVL", "_"),
    "ORBIT_DISPATCH",
)
# What an agent that was killed leaves on: the other screen, extended keys, mouse, focus and paste
# reports, no cursor. Leaving the other screen moves the cursor unless it has been entered.
UNDO_MODES = (
    b"\x1b[<99u\x1b[?1049h\x1b[?1049l\x1b[<99u\x1b[>4;0m"
    b"\x1b[?1000;1002;1003;1004;1006;2004l\x1b[?25h\x1b[0m"
)
_PREFIX = "orbit.handoff."
_UNCLAIMED_FOR = 3600
_SOURCE_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


def wrap(argv: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    """A command for a pane that runs `argv` with `environment` and no other variable."""
    return python_call(__name__, "main", leave(environment, argv=list(argv)))


def python_call(module: str, function: str, *arguments: str) -> list[str]:
    """A command that calls one of orbit's functions, whatever Python settings are around it."""
    code = (
        f"import sys;sys.path.append(sys.argv[1]);import {module} as m;m.{function}(*sys.argv[2:])"
    )
    return [sys.executable, "-I", "-S", "-X", "utf8", "-c", code, _SOURCE_ROOT, *arguments]


def leave(environment: Mapping[str, str], **parcel: object) -> str:
    """Write a parcel of built-in types for a pane to pick up, and return its path."""
    folder = os.path.dirname(server.socket_path())
    for name in names_in(folder):
        left = stamp(f"{folder}/{name}") if name.startswith(_PREFIX) else None
        if left and time.time() - left[1] / 1e9 > _UNCLAIMED_FOR:
            discard(f"{folder}/{name}")
    dropped = {*OF_THE_PANE, *LEFT_BEHIND}
    variables = {name: value for name, value in environment.items() if name not in dropped}
    path = os.path.join(folder, f"{_PREFIX}{os.urandom(8).hex()}")
    with open(create_private(path), "wb") as file:
        file.write(marshal.dumps({"environment": variables, **parcel}))
    return path


def read(path: str) -> "dict[str, Any]":
    with open(path, "rb") as file:
        parcel: dict[str, Any] = marshal.loads(file.read())
    return parcel


def discard(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def adopt(environment: Mapping[str, str]) -> None:
    """Make a parcel's environment this process's own."""
    kept = {name: os.environ[name] for name in OF_THE_PANE if name in os.environ}
    os.environ.clear()
    os.environ.update({**environment, **kept})


def execute(argv: Sequence[str]) -> None:
    """Become `argv`, with the signals that Python ignores put back to normal."""
    import signal

    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execvp(argv[0], list(argv))


def main(path: str) -> None:
    parcel = read(path)
    discard(path)
    adopt(parcel["environment"])
    execute(parcel["argv"])
