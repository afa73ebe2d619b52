"""Show a pane in a terminal."""

import os
import shutil
import subprocess
from collections.abc import Callable
from typing import NamedTuple

from orbit.text import one_line
from orbit.tmux import server
from orbit.tmux.server import TmuxError

# A message holds the screen still, so the agent is first given time to redraw at its new size.
_LET_IT_REDRAW = ("run-shell", "-d", "0.3")
# With no status bar, nothing else says it. It is said once for each server.
_TELL_THE_WAY_BACK = (
    f"set-option -g @orbit_told 1 ; {' '.join(_LET_IT_REDRAW)} ;"
    " display-message -d 2000 'Press #{prefix} and then d to detach. The session carries on.'"
)


class Client(NamedTuple):
    """A terminal that is attached to orbit's server."""

    pane: str
    session: str
    pid: int
    # When a key was last pressed in it.
    active: int
    focused: bool
    tty: str


def attached(timeout: float = 2) -> list[Client]:
    names = ("pane_id", "session_id", "client_pid", "client_activity", "client_flags", "client_tty")
    fields = " ".join(f"#{{{name}}}" for name in names)
    listing = server.run("list-clients", "-F", fields, timeout=timeout)
    rows = (line.split(" ", 5) for line in listing.splitlines())
    return [
        Client(pane, session, int(pid), int(active), "focused" in flags, tty)
        for pane, session, pid, active, flags, tty in rows
        if "control-mode" not in flags
    ]


def attach_argv(target: str) -> list[str]:
    """A command that attaches to a pane or a tmux session from any shell that has no `$TMUX`."""
    program = shutil.which("tmux") or "tmux"
    return [program, "-u", "-S", server.socket_path(), "attach-session", "-E", "-t", target]


def attach(
    target: str, started: Callable[[Callable[[], None]], object] = lambda _: None, note: str = ""
) -> None:
    """Give this terminal to a pane or a tmux session, and return when the user detaches.

    `started` is handed a function that detaches. `note` is shown for a moment.
    """
    if server.is_inside():
        # Attaching here would show the server inside itself.
        server.run("switch-client", "-E", "-t", target)
        return
    # Inside the user's own tmux this nests, which tmux allows once it cannot tell.
    environment = {name: value for name, value in os.environ.items() if name != "TMUX"}
    argv = attach_argv(target)
    if note:
        # tmux reads a message as a format, and then as one for the date.
        message = server.literal(one_line(note)).replace("%", "%%")
        argv += [";", *_LET_IT_REDRAW, ";", "display-message", "-d", "5000", "--", f"{message} "]
    else:
        argv += [";", "if-shell", "-F", "#{@orbit_told}", "", _TELL_THE_WAY_BACK]
    with subprocess.Popen(argv, env=environment, stderr=subprocess.PIPE) as client:
        started(client.terminate)
        complaint = client.communicate()[1].decode(errors="replace").strip()
    server.announce_change()
    if client.returncode and complaint:
        raise TmuxError(f"tmux: {complaint}")


def go_to_own_pane(tty: str) -> bool:
    """If the user's own tmux shows this orbit and has a pane on `tty`, switch to that pane."""
    if "TMUX" not in os.environ or server.is_inside():
        return False
    own = ("tmux", "-u")
    try:
        listing = server.run_all([["list-panes", "-a", "-F", "#{pane_tty} #{pane_id}"]], client=own)
        pane = dict(line.rsplit(" ", 1) for line in listing.splitlines()).get(tty)
        if pane:
            server.run_all([["switch-client", "-t", pane]], client=own)
    except TmuxError:
        return False
    return pane is not None
