"""Gemini CLI's input box. The cursor is not always in it, and its placeholder is not faint."""

import re

from orbit.agents.contract.inputbox import InputBox

# The mark is `*` where every tool is approved. In shell mode it is `!`, and the text would be run.
_BOX = re.compile(r"(?m)^[▄─╭].*\n│? ([>*!]) (.*(?:\n(?![▀─╰]).*)*)\n[▀─╰].*")
# The second is that of its vim mode.
PLACEHOLDERS = ("Type your message", "Press 'Esc' for NORMAL mode")


def read_box(rows: list[str], x: int, y: int) -> tuple[InputBox, str]:
    screen = "\n".join(rows)
    *_, box = None, *_BOX.finditer(screen)
    # An earlier prompt looks the same, and is the last one while a dialog's frame is below it.
    if box is None or box[1] == "!" or re.search("(?m)^[│╭╰]", screen[box.end() :]):
        return "hidden", ""
    is_empty = box[2][:1].isspace() and box[2].lstrip().startswith(PLACEHOLDERS)
    return ("empty", "") if is_empty else ("draft", box[2])
