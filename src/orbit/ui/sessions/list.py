"""The list of sessions. It draws only the rows on screen, however many there are."""

import time
from collections.abc import Callable, Sequence

from rich.text import Text
from textual import events
from textual.strip import Strip

from orbit.model import Session
from orbit.sessions.view import Heading
from orbit.ui import theme
from orbit.ui.sessions.rows import TEXT_TAGS, UNKNOWN_TAG, heading_lines, session_lines
from orbit.ui.widgets.lines import LinesWidget, line, wrapped

ROW_LINES = 2
_THUMB = line([("▕", theme.MUTED)], 1)


class SessionList(LinesWidget, can_focus=True):
    def __init__(self, on_select: Callable[[], None], on_open: Callable[[], object]) -> None:
        super().__init__()
        self.entries: Sequence[Session | Heading] = ()
        # Each agent's two cells.
        self.tags = dict(TEXT_TAGS)
        # What to say while there are no entries.
        self.empty = Text()
        self.cursor = 0
        self._top = 0
        self._on_select, self._on_open = on_select, on_open

    @property
    def selected(self) -> Session | None:
        entry = self.entries[self.cursor] if self.entries else None
        return entry if isinstance(entry, Session) else None

    @property
    def page(self) -> int:
        return max(1, self.size.height // ROW_LINES)

    def show(self, entries: Sequence[Session | Heading], keep: str | None) -> None:
        """Replace the entries. The selection stays on `keep`, or else where it was on screen."""
        self.entries = entries
        found = self.position_of(keep) if keep else 0
        self.move_to(self.cursor if found is None else found)

    def rewind(self) -> None:
        """Scroll only as far as the selection needs, as the blocked rows are at the top."""
        self._top = 0

    def position_of(self, key: str) -> int | None:
        session_id = key.rpartition(":")[2]
        for position, entry in enumerate(self.entries):
            # The first test is only there to be quick.
            if entry[1] in (session_id, key) and isinstance(entry, Session) and entry.key == key:
                return position
        return None

    def move_by(self, steps: int) -> None:
        self.move_to(self.cursor + steps, backwards=steps < 0)

    def move_to(self, position: int, backwards: bool = False) -> None:
        position = max(0, min(position, len(self.entries) - 1))
        if self.entries and isinstance(self.entries[position], Heading):
            position += -1 if backwards and position else 1
        self.cursor = position
        self.redraw()
        self._on_select()

    def draw(self, width: int, height: int) -> list[Strip]:
        if not self.entries:
            return wrapped(self.app.console, self.empty, width, indent=2)
        # A group's heading comes into view with its first row.
        above = self.cursor - (self.page > 1 and isinstance(self.entries[self.cursor - 1], Heading))
        self._top = min(self._top, above, len(self.entries) - self.page)
        self._top = max(self._top, self.cursor - self.page + 1, 0)
        now, tint = time.time(), getattr(self.app, "selected_tint", theme.PLAIN)
        strips: list[Strip] = []
        for position in range(self._top, min(len(self.entries), self._top + self.page + 1)):
            entry = self.entries[position]
            if isinstance(entry, Heading):
                strips += heading_lines(entry, width)
            else:
                tag, selected = self.tags.get(entry.agent, UNKNOWN_TAG), position == self.cursor
                strips += session_lines(entry, tag, width, now, tint if selected else None)
        for y in _thumb(self._top, self.page, len(self.entries), height):
            if y < len(strips):
                strips[y] = Strip.join([strips[y].crop(0, width - 1), _THUMB])
        return strips

    def on_click(self, event: events.Click) -> None:
        position = self._top + event.y // ROW_LINES
        if position < len(self.entries) and isinstance(self.entries[position], Session):
            again = position == self.cursor and event.chain == 2
            self.move_to(position)
            if again:
                self._on_open()

    def on_mouse_scroll_down(self) -> None:
        self.move_by(1)

    def on_mouse_scroll_up(self) -> None:
        self.move_by(-1)


def _thumb(top: int, page: int, count: int, height: int) -> range:
    """The lines of the scroll bar's thumb: none while every entry is in view."""
    if count <= page:
        return range(0)
    size = max(1, height * page // count)
    start = round((height - size) * top / (count - page))
    return range(start, start + size)
