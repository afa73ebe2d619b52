"""OpenCode's input box: a bar beside a blank line, the text, another blank line and the mode."""

from orbit.agents.contract.inputbox import InputBox

_BAR = "┃"
# From the bar to the text.
_INDENT = 3
# Only so much of a line is looked at, as a wide screen has a side panel further right.
_GLANCE = 20


def read_box(rows: list[str], x: int, y: int) -> tuple[InputBox, str]:
    lines = dict(enumerate(rows))
    bar = lines.get(y, "").find(_BAR)
    if bar < 0:
        return "hidden", ""
    top = bottom = y
    while lines.get(top - 1, "").startswith(_BAR, bar):
        top -= 1
    while lines.get(bottom + 1, "").startswith(_BAR, bar):
        bottom += 1
    start = bar + _INDENT
    # In shell mode, what is typed would be run.
    if bottom - y < 2 or rows[bottom].startswith("Shell", start):
        return "hidden", ""
    text = rows[y][start : start + _GLANCE]
    at_start = (x, y, y) == (start, top + 1, bottom - 2)
    if at_start and (not text.strip() or text.startswith("Ask anything")):
        return "empty", ""
    return "draft", "\n".join([*rows[top:y], rows[y][:x]])
