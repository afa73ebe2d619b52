"""Turn the rows that `capture-pane -e` prints into styled lines."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from rich.cells import cell_len
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

# Colours and attributes, a hyperlink, the line-drawing shifts, a tab, any other control.
_TOKEN = re.compile(r"(\x1b\[[0-9;:]*m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x00-\x1f\x7f-\x9f])")
_LINK = re.compile(r"\x1b\]8;[^;]*;([!-~]*)(?:\x07|\x1b\\)")
_LINE_DRAWING = str.maketrans("`afgjklmnopqrstuvwxyz{|}~", "◆▒°±┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")
_ATTRIBUTES = {
    1: "bold",
    2: "dim",
    3: "italic",
    4: "underline",
    5: "blink",
    7: "reverse",
    8: "conceal",
    9: "strike",
    53: "overline",
}
# A background's code is ten more.
_FOREGROUNDS = {39: (), **{30 + n: (n,) for n in range(8)}, **{90 + n: (8 + n,) for n in range(8)}}
_TURNS_OFF = {22: (1, 2), 23: (3,), 24: (4,), 25: (5,), 27: (7,), 28: (8,), 29: (9,), 55: (53,)}


class Pen(NamedTuple):
    """How text is being drawn. It carries over from one row to the next."""

    # A palette index, or red, green and blue; empty for the terminal's own.
    foreground: tuple[int, ...] = ()
    background: tuple[int, ...] = ()
    attributes: frozenset[int] = frozenset()
    draws_lines: bool = False
    link: str = ""


def parse_rows(rows: Iterable[bytes]) -> Iterator[Strip]:
    pen = Pen()
    for row in rows:
        strip, pen = _parse_row(row, pen)
        yield strip


@lru_cache(maxsize=512)
def _parse_row(row: bytes, pen: Pen) -> tuple[Strip, Pen]:
    segments: list[Segment] = []
    for at, token in enumerate(_TOKEN.split(row.decode(errors="replace"))):
        if token == "\t":
            token = " " * (8 - sum(cell_len(segment.text) for segment in segments) % 8)
        elif at % 2:
            pen = _after(pen, token)
            continue
        if token:
            text = token.translate(_LINE_DRAWING) if pen.draws_lines else token
            segments.append(Segment(text, _style(pen)))
    return Strip(segments), pen


@lru_cache(maxsize=2048)
def _after(pen: Pen, token: str) -> Pen:
    if token.startswith("\x1b]8;"):
        return pen._replace(link=found[1] if (found := _LINK.fullmatch(token)) else "")
    if not token.startswith("\x1b["):
        return pen._replace(draws_lines=token == "\x0e") if token in "\x0e\x0f" else pen
    foreground, background, attributes, *_ = pen
    fields = ([int(part[:9] or 0) for part in field.split(":")] for field in token[2:-1].split(";"))
    for code, *details in fields:
        if code in (38, 48, 58):
            colour = _extended_colour(details, (field[0] for field in fields))
            foreground = colour if code == 38 else foreground
            background = colour if code == 48 else background
        elif code == 0:
            foreground, background, attributes = (), (), frozenset()
        elif code in _TURNS_OFF or (code, details) == (4, [0]):
            attributes = attributes.difference(_TURNS_OFF.get(code, (4,)))
        elif code in _ATTRIBUTES:
            attributes |= {code}
        elif code in _FOREGROUNDS:
            foreground = _FOREGROUNDS[code]
        elif code - 10 in _FOREGROUNDS:
            background = _FOREGROUNDS[code - 10]
    return pen._replace(foreground=foreground, background=background, attributes=attributes)


def _extended_colour(details: list[int], following: Iterator[int]) -> tuple[int, ...]:
    """`5;N` or `2;R;G;B`, with either semicolons or colons."""
    size = 3 if (details[0] if details else next(following, 0)) == 2 else 1
    parts = details[1:][-size:] if details else list(islice(following, size))
    return tuple(min(part, 255) for part in parts) if len(parts) == size else ()


@lru_cache(maxsize=1024)
def _style(pen: Pen) -> Style:
    flags = {_ATTRIBUTES[code]: True for code in pen.attributes}
    colour, background = _colour(pen.foreground), _colour(pen.background)
    return Style(color=colour, bgcolor=background, link=pen.link or None, **flags)  # type: ignore[arg-type]


def _colour(parts: tuple[int, ...]) -> Color | None:
    if len(parts) == 3:
        return Color.from_rgb(*parts)
    return Color.from_ansi(parts[0]) if parts else None
