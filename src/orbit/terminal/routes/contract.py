"""What a route offers, and how it runs its helper programs."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from orbit.errors import OrbitError
from orbit.text import one_line

# Long enough to answer macOS when it first asks whether orbit may control the terminal.
PATIENCE = 60


class Request(NamedTuple):
    command: tuple[str, ...]
    title: str
    window: bool


class Viewer(NamedTuple):
    """A process that already shows what was asked for."""

    pid: int
    tty: str


class Sought(NamedTuple):
    viewers: tuple[Viewer, ...]
    title: str
    # What `open` returned for it.
    tab: str


class Route(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def no_tabs(self) -> str:
        """Why it opens only windows; empty if it opens tabs too."""

    @property
    def types_command(self) -> bool:
        """Whether the command is typed into a shell, which may be slow to start."""

    def open(self, request: Request) -> str:
        """Returns the new tab's id, if `focus` will need one. Raises OrbitError."""

    def focus(self, sought: Sought) -> bool:
        """Bring the tab to the front. False if it cannot be found."""


def shell_line(request: Request) -> str:
    """The command as it is typed. A leading space keeps it out of most shells' history."""
    # fish reads a backslash inside single quotes as an escape, so each stands outside them.
    words = ("\\\\".join(map(shlex.quote, word.split("\\"))) for word in request.command)
    return " " + " ".join(words)


def run(command: Sequence[str]) -> str:
    """A helper's output. It never sees the terminal, which the dashboard is reading."""
    name = os.path.basename(command[0])
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        raise OrbitError(f"{name} did not answer") from None
    except OSError as error:
        raise OrbitError(f"cannot run {name}: {error.strerror}") from None
    if done.returncode:
        raise OrbitError(one_line(done.stderr, 200) or f"{name} exited with {done.returncode}")
    return done.stdout.strip()
