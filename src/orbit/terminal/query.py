"""Ask the terminal what it is. For commands that are not otherwise reading it."""

import os
import re
import select
import termios
import time
import tty

from orbit.terminal.escapes import ASK_VERSION, VERSION_REPLY
from orbit.terminal.identity import MULTIPLEXERS, Program, Terminal, identify, named

# Every terminal answers this, in order, so its answer ends the wait for the other.
_ASK_ATTRIBUTES = "\x1b[c"
_ATTRIBUTES = re.compile(r"\x1b\[\?[\d;]*c")
_PATIENCE = 1.0


def from_reply(text: str) -> Terminal | None:
    """The terminal that names itself in `text`, a reply to ASK_VERSION."""
    _, found, name = text.partition(VERSION_REPLY)
    return named(name.partition("\x1b")[0]) if found else None


def ask() -> Terminal:
    """The terminal by its own account, or else by the environment's."""
    assumed = identify()
    if assumed.program in MULTIPLEXERS or not (os.isatty(0) and os.isatty(1)):
        return assumed
    answered = from_reply(_exchange(ASK_VERSION + _ASK_ATTRIBUTES))
    return answered if answered and answered.program is not Program.UNKNOWN else assumed


def _exchange(question: str) -> str:
    saved, reply = termios.tcgetattr(0), ""
    deadline = time.monotonic() + _PATIENCE
    try:
        tty.setcbreak(0, termios.TCSANOW)
        os.write(1, question.encode())
        while not _ATTRIBUTES.search(reply) and (left := deadline - time.monotonic()) > 0:
            if select.select([0], [], [], left)[0]:
                reply += os.read(0, 1024).decode(errors="replace")
    finally:
        termios.tcsetattr(0, termios.TCSANOW, saved)
    return reply
