"""Images that flow with text: the Kitty graphics protocol, with Unicode placeholders.

A placeholder is a character whose colour is an image's id and whose accents give a row and a
column of it. The terminal draws that part of the image in its place.
"""

import os
from base64 import b64encode

from orbit.terminal.escapes import END
from orbit.terminal.identity import MULTIPLEXERS, Program, Terminal, identify

_CELL = "\U0010eeee"
_ZERO, _ONE = "\u0305", "\u030d"
# One row, two columns.
PLACEHOLDER = f"{_CELL}{_ZERO}{_ZERO}{_CELL}{_ZERO}{_ONE}"
_CHUNK = 4096
# The first versions that know placeholders. Others that speak the protocol draw them as boxes.
_SINCE = {Program.GHOSTTY: (), Program.KITTY: (0, 28)}


def is_possible() -> bool:
    """Whether an image's id would reach a terminal that could draw it."""
    return identify().program not in MULTIPLEXERS and not os.environ.get("NO_COLOR")


def may_draw(terminal: Terminal) -> bool:
    """Whether some version of this terminal can."""
    return terminal.program in _SINCE


def draws(terminal: Terminal) -> bool:
    return may_draw(terminal) and terminal.version >= _SINCE[terminal.program]


def transmit(image_id: int, png: bytes) -> str:
    """Send an image, to be shown wherever PLACEHOLDER has colour number `image_id`."""
    data = b64encode(png).decode()
    # q=2: no reply, which would arrive as typing.
    keys = f"a=T,U=1,f=100,i={image_id},c=2,r=1,q=2"
    return "".join(
        f"\x1b_G{'q=2' if start else keys},m={int(start + _CHUNK < len(data))};"
        f"{data[start : start + _CHUNK]}{END}"
        for start in range(0, len(data), _CHUNK)
    )
