"""Get a notice to the terminal that the user is looking at, also from inside tmux."""

import contextlib
import os
from collections.abc import Callable

from orbit.errors import OrbitError
from orbit.terminal import escapes
from orbit.terminal.identity import Program, Terminal, identify, named
from orbit.terminal.routes.tmux import own_tmux, this_session

CONTROLLING = "/dev/tty"


def has_terminal() -> bool:
    try:
        os.close(os.open(CONTROLLING, os.O_WRONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True


def write_to(device: str, sequence: str) -> None:
    """Write in one call, so as not to land inside another program's sequence, and never wait."""
    with contextlib.suppress(OSError):
        descriptor = os.open(device, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            os.write(descriptor, sequence.encode(errors="replace"))
        finally:
            os.close(descriptor)


def write_here(sequence: str) -> None:
    write_to(CONTROLLING, sequence)


def send(headline: str, message: str, write: Callable[[str], None] = write_here) -> None:
    terminal = identify()
    if terminal.program is not Program.TMUX:
        write(escapes.notice(terminal, headline, message))
        return
    # tmux drops passthrough by default, and from panes that are out of sight. Writing to the
    # terminals of its clients needs no setting.
    clients = tmux_clients()
    for device, outer in clients.items():
        sequence = escapes.notice(outer, headline, message)
        nested = outer.program is Program.TMUX
        write_to(device, escapes.through_tmux(sequence) if nested else sequence)
    if not clients:
        write(escapes.through_tmux(escapes.notice(terminal, headline, message)))


def tmux_clients() -> dict[str, Terminal]:
    """The terminals attached to the user's tmux: those on this session, or else all."""
    fields = (
        "#{client_control_mode} #{session_id} #{client_tty} #{client_termtype} #{client_termname}"
    )
    try:
        here = this_session()
        listing = own_tmux("list-clients", "-F", fields)
    except OrbitError:
        return {}
    rows = [line.split(" ", 3) for line in listing.splitlines() if line.startswith("0 ")]
    rows = [row for row in rows if row[1] == here] or rows
    return {
        device: Terminal(Program.TMUX) if kind.startswith("tmux") else named(kind)
        for _, _, device, kind in rows
    }
