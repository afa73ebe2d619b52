"""Read an agent's input box off its screen. No agent publishes what is in it in any other way."""

import re

from rich.style import Style
from rich.text import Text

from orbit import agents
from orbit.agents.contract.inputbox import InputBox, box_reader
from orbit.tmux import server

_PROMPT = re.compile(r"[❯›>](\s|$)")
_BORDER = re.compile(r"\s*([─━╌▀▄╰].*)?")
_START = 2


def input_box(pane: str, agent: str) -> tuple[InputBox, str]:
    """How the box stands, and the lines of it up to the cursor."""
    cursor = ["display-message", "-p", "-t", pane, "#{cursor_x} #{cursor_y}"]
    printed = server.run_all([cursor, ["capture-pane", "-p", "-e", "-t", pane]])
    place, _, screen = printed.partition("\n")
    x, y = map(int, place.split())
    if agents.supports(agent, "inputbox"):
        return box_reader(agent).read_box(Text.from_ansi(screen).plain.split("\n"), x, y)
    return read_box(screen, x, y)


def read_box(screen: str, x: int, y: int) -> tuple[InputBox, str]:
    """`screen` has its styles in it, and the cursor is at column `x` of row `y`."""
    styled = Text.from_ansi(screen).split(allow_blank=True)
    rows = [row.plain for row in styled] + [""] * (y + 2)
    top = y
    # Later lines of a draft are indented under the prompt.
    while top and not rows[top][:_START].strip():
        top -= 1
    if not _PROMPT.match(rows[top]) or y >= len(styled):
        return "hidden", ""
    at_start = (x, y) == (_START, top) and _BORDER.fullmatch(rows[y + 1])
    if at_start and _is_blank(styled[y][_START:]):
        return "empty", ""
    return "draft", "\n".join(rows[top : y + 1])


def _is_blank(text: Text) -> bool:
    """A placeholder or a suggestion is faint, except where a drawn cursor covers its start."""
    # `get_style_at_offset` wants a Console, whose import would double that of the rest.
    runs = [(start, end, style) for start, end, style in text.spans if isinstance(style, Style)]
    styles = [
        sum((style for start, end, style in runs if start <= offset < end), Style.null())
        for offset, character in enumerate(text.plain)
        if not character.isspace()
    ]
    if len(styles) > 1 and styles[0].reverse:
        del styles[0]
    return all(style.dim for style in styles)
