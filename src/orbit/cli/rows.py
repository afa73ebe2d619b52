"""Print sessions as a table or as JSON."""

import os
import sys
import time
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count, pairwise
from unicodedata import combining, east_asian_width

from orbit import paths, text
from orbit.cli.output import as_json, wants_colour
from orbit.model import Session, State
from orbit.sessions.wire import to_json

_COLOURS = {State.NEEDS_ATTENTION: "1;33", State.WORKING: "36", State.FINISHED: "32"}


def rows_as_json(sessions: Sequence[Session]) -> str:
    return f"[{','.join(map(_row_as_json, sessions))}]"


@cache
def _row_as_json(session: Session) -> str:
    """Remembered, as a listing is drawn up again if a transcript turns out to have grown."""
    return as_json(to_json(session))


def short_ids(sessions: Sequence[Session], among: Iterable[str]) -> dict[str, str]:
    """For each key, a prefix of at least 8 characters that names no other session."""
    keys = sorted({*among, *(row.key for row in sessions)})
    lengths = dict.fromkeys(keys, 8)
    for left, right in pairwise(keys):
        if left[:8] == right[:8]:
            needed = next(end for end in count(9) if left[:end] != right[:end])
            lengths[left], lengths[right] = max(lengths[left], needed), needed
    return {row.key: row.key[: max(lengths[row.key], 8 + row.key.find(row.id))] for row in sessions}


def table_lines(sessions: Sequence[Session], among: Iterable[str]) -> list[str]:
    """One line a session. `among` holds every session's key, so that the short ids are unique."""
    now, colour, ids = time.time(), wants_colour(), short_ids(sessions, among)
    cells = [
        (
            f"{text.ICONS[row.status.state]} {row.status.state}",
            row.agent,
            text.one_line(ids[row.key]),
            text.age(now - row.modified).rjust(3),
            text.count(row.tokens).rjust(5),
            text.one_line(paths.short(row.cwd), 32),
        )
        for row in sessions
    ]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    room = (os.get_terminal_size().columns or 120) if sys.stdout.isatty() else 240
    room = max(20, room - sum(widths) - 2 * len(widths))
    lines = []
    for row, fields in zip(sessions, cells, strict=True):
        padded = [f + " " * (width - _width(f)) for f, width in zip(fields, widths, strict=True)]
        if colour and row.status.state in _COLOURS:
            padded[0] = f"\x1b[{_COLOURS[row.status.state]}m{padded[0]}\x1b[0m"
        title = row.title or "(no prompt yet)"
        if row.status.waiting_for:
            title = f"{text.one_line(title, max(10, room // 2))} ← {row.status.waiting_for}"
        lines.append("  ".join([*padded, text.one_line(title, room)]))
    return lines


def _width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    return sum(2 if east_asian_width(c) in "WF" else not combining(c) for c in cell)
