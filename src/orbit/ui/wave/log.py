"""The broker log panel, and the overlay that shows one message whole."""

import json
import time

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.style import Style
from textual.strip import Strip

from orbit.records.rosters import Json
from orbit.text import plain
from orbit.ui import theme
from orbit.ui.themed import ThemedApp
from orbit.ui.widgets.lines import LinesWidget, Span, clipped, line, span_width
from orbit.wave.board.log import CHIPS, BrokerLog, Row

_ACTIVE = theme.KEY + Style(reverse=True)
_GOOD = Style(color=theme.FINISHED_COLOUR)
_LABELS = {
    "status": theme.MUTED,
    "artifact": _GOOD,
    "verified": _GOOD,
    "advanced-main": _GOOD,
    "blocked": theme.ATTENTION,
    "question": theme.ATTENTION,
    "feedback": theme.ERROR,
}
_DOT: Span = (" · ", theme.MUTED)
_MARKS: dict[bool, Span] = {True: ("▌", theme.ACCENT), False: (" ", theme.PLAIN)}
_MAX_NAME_WIDTH = 32
_HINTS = (
    "l hide · a all · 1-9·0 filter · ↵ details · Esc close",
    "l hide · 1-9·0 filter · ↵ details",
    "l hide",
)
# The corners, and the gap on each side of a title.
_FRAME_WIDTH = 6


def title(log: BrokerLog, width: int) -> str:
    """The counts, and as many whole hints as a frame this wide has room for."""
    counts = f"Broker log ({len(log.rows)} shown / {len(log.held)} held)"
    titles = (f"{counts} — {hints}" for hints in _HINTS)
    return next((text for text in titles if len(text) <= width - _FRAME_WIDTH), counts)


class LogPanel(LinesWidget):
    def __init__(self, messages: BrokerLog) -> None:
        super().__init__()
        self._log = messages
        self._top = 0

    def draw(self, width: int, height: int) -> list[Strip]:
        chips = [line(spans, width) for spans in self._chips(width)[: (height + 1) // 3]]
        room, position = max(1, height - len(chips)), self._log.position
        top = min(self._top, position, max(0, len(self._log.rows) - room))
        self._top = top = max(top, position - room + 1)
        rows = self._log.rows[top : top + room]
        if not rows:
            why = "no messages of these types" if self._log.held else "no messages yet"
            return [*chips, line([(f" {why}", theme.MUTED)], width)]
        labels = min(_MAX_NAME_WIDTH, max(cell_len(row.newest.label) for row in rows))
        names = min(_MAX_NAME_WIDTH, max(cell_len(row.newest.agent) for row in rows))
        tint = self.app.selected_tint if isinstance(self.app, ThemedApp) else theme.PLAIN
        lit = tint + theme.STRONG
        return chips + [
            line(
                [_MARKS[y == position], *_spans(row, labels, names, width - 2)],
                width,
                base=lit if y == position else None,
            )
            for y, row in enumerate(rows, top)
        ]

    def _chips(self, width: int) -> list[list[Span]]:
        """In as many lines as the width asks for."""
        active = self._log.chips
        lines: list[list[Span]] = [
            [(" ", theme.PLAIN), (" All ", theme.MUTED if active else _ACTIVE)]
        ]
        for key, label in CHIPS.items():
            chip = [
                (" ", theme.PLAIN),
                (f"{key}:{label}", _ACTIVE if label in active else theme.MUTED),
            ]
            if span_width(lines[-1] + chip) >= width:
                lines.append([])
            lines[-1] += chip
        return lines


def _spans(row: Row, labels: int, names: int, width: int) -> list[Span]:
    held = row.newest
    spans = [
        (time.strftime("%H:%M:%S", time.localtime(held.at)), theme.MUTED),
        _DOT,
        (set_cell_size(held.label, labels), _LABELS.get(held.label, theme.ACCENT)),
        _DOT,
        (set_cell_size(held.agent, names), theme.PLAIN),
        _DOT,
        (held.summary, theme.PLAIN),
    ]
    count = [(f" ×{row.repeats}", theme.KEY)] if row.repeats > 1 else []
    return clipped(spans, width - span_width(count)) + count


class Details(LinesWidget):
    def __init__(self) -> None:
        super().__init__()
        self._text, self._top = "", 0
        self._folded: tuple[int, list[str]] = (0, [])

    def show(self, message: Json) -> None:
        self._text = plain(json.dumps(message, indent=2, ensure_ascii=False))
        self._top, self._folded = 0, (0, [])
        self.redraw()

    def scroll_by(self, lines: int) -> None:
        self._top = max(0, self._top + lines)
        self.redraw()

    def draw(self, width: int, height: int) -> list[Strip]:
        if self._folded[0] != width:
            whole = self._text.split("\n")
            self._folded = width, [p for text in whole for p in chop_cells(text, max(2, width - 2))]
        lines = self._folded[1]
        self._top = min(self._top, max(0, len(lines) - height))
        return [line([(f" {text}", theme.PLAIN)], width) for text in lines[self._top :][:height]]
