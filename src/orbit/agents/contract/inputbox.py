"""`inputbox.py`: how to read an agent's input box off its screen, before a prompt is typed there.

An agent needs this module unless its box opens with a prompt mark in the first column and shows
its placeholder faint.
"""

from typing import Literal, Protocol, cast

from orbit.agents import capability

# "hidden": a menu, a dialog or another mode has the keyboard.
InputBox = Literal["empty", "draft", "hidden"]


class BoxReader(Protocol):
    def read_box(self, rows: list[str], x: int, y: int) -> tuple[InputBox, str]:
        """How the box stands, and any draft in it. The cursor is at column `x` of row `y`."""


def box_reader(agent: str) -> BoxReader:
    return cast(BoxReader, capability(agent, "inputbox"))
