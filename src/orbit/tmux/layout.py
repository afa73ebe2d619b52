"""Create and destroy sessions, windows and panes. Each `new_…` returns its pane's id.

A command is an argv and no shell sees it. With none, the pane runs `PLACEHOLDER`, which waits
for `respawn`.
"""

import os
import re
from collections.abc import Mapping, Sequence

from orbit.tmux import panes, server
from orbit.tmux.server import Command, TmuxError, literal

PLACEHOLDER = ("sleep", "86400")
_PRINT_ID = ("-P", "-F", "#{pane_id}")


def session_name(wanted: str) -> str:
    """`wanted` less the characters that tmux would change, or read as part of a target."""
    return re.sub(r"[^\w-]+", "-", wanted).strip("-")[:60] or "session"


def new_session(
    name: str,
    cwd: str,
    command: Command = PLACEHOLDER,
    *,
    size: tuple[int, int] | None = None,
    window: str | None = None,
    tags: Mapping[str, str] | None = None,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Start the server if need be. `name` must be unused: that makes it a lock.

    `environment` is what a new server is born with, not what the command gets.
    """
    create = ["new-session", "-d", *_PRINT_ID, "-s", session_name(name)]
    create += ["-n", literal(window)] if window else []
    create += ["-x", str(size[0]), "-y", str(size[1])] if size else []
    commands = [[*create, *_running(cwd, command)], *panes.tag_commands(None, **(tags or {}))]
    # tmux 3.2 ignores the size that a session is created with.
    commands += fit_commands(None, *size) if size else []
    pane = server.run_starting(commands, environment).strip()
    server.announce_change()
    return pane


def new_window(beside: str, name: str, cwd: str, command: Command = PLACEHOLDER) -> str:
    """Add a window to the tmux session of the pane `beside`, without selecting it."""
    session = server.run("display-message", "-p", "-t", beside, "#{session_id}").strip()
    if not session:
        raise TmuxError(f"tmux: can't find pane: {beside}")
    create = ["new-window", "-d", *_PRINT_ID, "-t", f"{session}:", "-n", literal(name)]
    return server.run(*create, *_running(cwd, command)).strip()


def new_split(
    pane: str, cwd: str, command: Command = PLACEHOLDER, *, flags: Sequence[str] = ()
) -> str:
    """Split a pane, without selecting the new one. `flags` are `split-window`'s own."""
    create = ["split-window", "-d", *_PRINT_ID, "-t", pane, *flags]
    return server.run(*create, *_running(cwd, command)).strip()


def respawn(pane: str, cwd: str, command: Command, tags: Mapping[str, str] | None = None) -> None:
    """End whatever runs in a pane, and run `command` there."""
    server.run_all(
        [
            ["respawn-pane", "-k", "-t", pane, *_running(cwd, command)],
            # The title outlives the program that set it.
            ["select-pane", "-t", pane, "-T", ""],
            *panes.tag_commands(pane, **(tags or {})),
        ]
    )
    server.announce_change()


def _running(cwd: str, command: Command) -> list[str]:
    # tmux hands a command of one word to a shell.
    argv = command if len(command) > 1 else ["env", *command]
    return ["-c", literal(os.path.abspath(cwd)), "--", *argv]


def fit_commands(pane: str | None, width: int, height: int) -> list[Command]:
    """Commands that size a pane's window until a terminal attaches, whose size then wins."""
    target = ["-t", pane] if pane else []
    return [
        ["resize-window", *target, "-x", str(width), "-y", str(height)],
        ["set-option", "-w", "-u", *target, "window-size"],
    ]


def zoom_commands(pane: str, zoomed: bool) -> list[Command]:
    """Commands that let a pane fill its window, or show them all again. tmux can only toggle."""
    # Any resize unzooms, even one by nothing. `if-shell` would give a control client two replies.
    unzoom = ["resize-pane", "-t", pane]
    return [unzoom, [*unzoom, "-Z"]] if zoomed else [unzoom]


def kill_pane(pane: str) -> None:
    """Returns once the pane is seen to be gone. Its programs get SIGHUP."""
    try:
        server.run("kill-pane", "-t", pane)
    except TmuxError:
        if panes.find_pane(pane):
            raise
    server.announce_change()
    if panes.find_pane(pane):
        raise TmuxError(f"pane {pane} is still there; try again")
