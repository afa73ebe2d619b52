"""The table of agents."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.style import Style
from textual import events
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from orbit.records.waves import SUPERVISOR
from orbit.ui import theme
from orbit.ui.widgets.lines import LinesWidget, Span, clipped, line, span_width
from orbit.wave.board.roster import Line

HEADINGS = Line("Agent", "CLI", "Status", "Last Update")
RULE = Style(color=theme.FRAME_COLOUR)
# So that the table keeps still as labels come and go.
_LEAST_WIDTHS = (10, 7, 18, 11)
_BETWEEN_CELLS = " │ "


class AgentTable(LinesWidget):
    def __init__(self) -> None:
        super().__init__()
        self.agents: Sequence[Line] = ()
        self.notice = ""
        self._skipped = 0
        self._hidden_note = ""

    def _rows(self) -> list[Line | None]:
        """None is the divider beneath the orchestrator."""
        pinned = bool(self.agents) and self.agents[0].agent == SUPERVISOR
        return [*self.agents[:pinned], *[None] * pinned, *self.agents[pinned:]]

    def _widths(self, width: int) -> list[int]:
        columns = zip(*(row[:4] for row in (HEADINGS, *self.agents)), strict=True)
        needed = [max(map(cell_len, column)) for column in columns]
        steady = [max(pair) for pair in zip(needed, _LEAST_WIDTHS, strict=True)]
        if _across(steady) <= width:
            return steady
        # The names give way, and the status stays whole.
        return [max(5, min(needed[0], width - _across([0, *needed[1:]]))), *needed[1:]]

    @property
    def lines_needed(self) -> int:
        """With fewer, the rows stand side by side as far as the width allows."""
        return 1 + len(self._rows())

    def scroll_by(self, rows: int) -> None:
        self._skipped += rows
        self.redraw()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.scroll_by(1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.scroll_by(-1)

    def draw(self, width: int, height: int) -> list[Strip]:
        if not self.agents:
            self._name_the_hidden([])
            notice = [(self.notice.center(width), theme.MUTED)]
            return [line([], width)] * ((height - 1) // 2) + [line(notice, width)]
        rows, widths, deep = self._rows(), self._widths(width), max(1, height - 1)
        blocks = min(max(1, width // _across(widths)), -(-len(rows) // deep))
        pinned = rows[:2] if None in rows and deep > 2 else []
        rest, room = rows[len(pinned) :], blocks * deep - len(pinned)
        first = self._skipped = max(0, min(self._skipped, len(rest) - room))
        shown = pinned + rest[first : first + room]
        cell = width // blocks
        grid: list[list[Line | None]] = [[HEADINGS] * blocks]
        grid += (shown[y::deep] for y in range(min(deep, len(shown))))
        self._name_the_hidden([row for row in rest[:first] + rest[first + room :] if row])
        strips = (
            Strip.join(line(_spans(row, widths, cell), cell) for row in across) for across in grid
        )
        return [strip.adjust_cell_length(width, theme.PLAIN) for strip in strips]

    def _name_the_hidden(self, hidden: list[Line]) -> None:
        """In the frame's lower edge, so that no stuck agent is ever out of sight."""
        stuck = "".join(f"{row.status} {row.agent} · " for row in hidden if row.stuck)
        note = f"{stuck}+{len(hidden)} more (pgup, pgdn)" if hidden else ""
        if note != self._hidden_note and isinstance(self.parent, Widget):
            self._hidden_note = note
            colour = theme.ATTENTION_COLOUR if stuck else theme.FRAME_COLOUR
            self.parent.border_subtitle = Content.styled(note, colour) if note else ""


def _across(widths: Sequence[int]) -> int:
    return sum(widths) + len(_BETWEEN_CELLS) * (len(widths) - 1) + 2


def _spans(row: Line | None, widths: Sequence[int], room: int) -> list[Span]:
    if row is None:
        return [(" " + _BETWEEN_CELLS.join("─" * width for width in widths), RULE)]
    loud = theme.ATTENTION if row.stuck else theme.PLAIN
    styles = [theme.STRONG] * 4 if row is HEADINGS else [loud, theme.MUTED, loud, theme.MUTED]
    spans: list[Span] = []
    for text, width, style in zip(row[:4], widths, styles, strict=True):
        fitted = text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"
        spans += [(_BETWEEN_CELLS if spans else " ", RULE), (set_cell_size(fitted, width), style)]
    return spans + _note(row.note, room - span_width(spans) - 1)


def _note(note: str, room: int) -> list[Span]:
    """Where room is short, the command or the question matters more than the words before it."""
    if cell_len(note) >= room:
        note = note.split(": ", 1)[-1]
    return clipped([(f" {note}", theme.ATTENTION)], room) if note else []
