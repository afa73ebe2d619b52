"""Scroll through a conversation. Its place is a block and a line, so no total height is needed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from rich.style import Style
from textual import events
from textual.strip import Strip

from orbit.sessions.pages import Block, Matches, Pages
from orbit.ui import theme
from orbit.ui.reader.layout import CURRENT_MATCH, MATCH, Laid, lay_out
from orbit.ui.widgets.lines import LinesWidget, Span, line

Place = tuple[int, int]

MARGIN = 3
# Longer lines of prose are hard to follow.
MAX_WIDTH = 120
_BAR: Span = (" ▎ ", theme.ACCENT)
_FOLD: Span = ("   │ ", theme.MUTED)


class Pager(LinesWidget):
    DEFAULT_CSS = "Pager { height: 1fr; }"

    def __init__(self, pages: Pages, colour: str) -> None:
        super().__init__()
        self.matches: Matches | None = None
        # The number of the match that was last gone to.
        self.match: int | None = None
        self._all_open = False
        self._names = {"user": theme.KEY, "agent": Style(color=colour, bold=True)}
        self.load(pages)

    def load(self, pages: Pages) -> None:
        self.pages = pages
        self.top: Place = (0, 0)
        # The call that Enter folds and unfolds.
        self.cursor: int | None = None
        self._toggled: set[int] = set()
        self._lay_out = lru_cache(256)(
            lambda number, width, query: lay_out(pages.blocks[number], width, query)
        )

    @property
    def page(self) -> int:
        # A key can arrive before the first layout.
        return self.size.height or max(1, self.app.size.height - 4)

    def on_screen(self) -> list[Place]:
        return list(islice(self._down(self.top), self.page))

    def scroll_lines(self, count: int) -> None:
        places = self._down(self.top) if count >= 0 else self._up(self.top)
        self.top = [self.top, *islice(places, abs(count) + 1)][-1]
        # The last line stops at the foot of the screen.
        if missing := self.page - len(self.on_screen()):
            self.top = [self.top, *islice(self._up(self.top), missing + 1)][-1]

    def go_to(self, number: int) -> None:
        if self.pages.blocks:
            self.top = number, int(self.pages.blocks[number].opens)
            self.scroll_lines(0)

    def go_to_end(self) -> None:
        if self.pages.blocks:
            last = len(self.pages.blocks) - 1
            self.top = last, self._height(last)
            self.scroll_lines(0)

    def step_turn(self, step: int) -> None:
        turns, (number, row) = self.pages.turns, self.top
        at = bisect_right(turns, number) if step > 0 else bisect_left(turns, number + (row > 1)) - 1
        if 0 <= at < len(turns):
            self.go_to(turns[at])

    def step_call(self, step: int) -> None:
        """To the next call or the one before; at first, to one on screen."""
        calls, shown = self.pages.calls, self.on_screen()
        if not shown:
            return
        if self.cursor is not None and self._owner(shown[0][0]) <= self.cursor <= shown[-1][0]:
            at = bisect_left(calls, self.cursor) + step
        elif step > 0:
            at = bisect_left(calls, self._owner(shown[0][0]))
        else:
            at = bisect_right(calls, shown[-1][0]) - 1
        if 0 <= at < len(calls):
            self.cursor = calls[at]
            self._reveal((self.cursor, self._height(self.cursor) - 1))

    def toggle(self) -> None:
        shown = {self._owner(number) for number, _ in self.on_screen()}
        if self.cursor not in shown:
            self.cursor = min((n for n in shown if self.pages.blocks[n].tool), default=None)
        if self.cursor is not None:
            self._toggled ^= {self.cursor}
            self._stay_in_view()

    def toggle_all(self) -> None:
        self._all_open, self._toggled = not self._all_open, set()
        self._stay_in_view()

    def go_to_match(self, match: int) -> None:
        assert self.matches is not None
        self.match, number = match, self.matches.blocks[match]
        if (call := self.pages.blocks[number].call) is not None:
            self.cursor = call
            if not self._is_open(call):
                self._toggled ^= {call}
        parts = self._current(number)
        self._reveal((number, parts[0][0] if parts else 0))

    def draw(self, width: int, height: int) -> list[Strip]:
        self.scroll_lines(0)
        return [self._line(place, width) for place in self.on_screen()]

    def _line(self, place: Place, width: int) -> Strip:
        number, row = place
        block, laid = self.pages.blocks[number], self._laid(number)
        text, current = laid.lines[row].copy(), self._current(number)
        for parts in laid.matches:
            for _, start, end in (part for part in parts if part[0] == row):
                text.stylize(CURRENT_MATCH if parts is current else MATCH, start, end)
        if block.opens and not row:
            return line([], width)
        base = self._names.get(block.kind, theme.MUTED if block.kind == "input" else theme.PLAIN)
        spans = [(part.text, base + part.style) for part in text.render(self.app.console)]
        tint = getattr(self.app, "selected_tint", None) if number == self.cursor else None
        return line([*self._margin(number, block), *spans], width, base=tint)

    def _margin(self, number: int, block: Block) -> list[Span]:
        if block.tool:
            edge = "▌" if number == self.cursor else " "
            return [(f"{edge}  {'▾' if self._is_open(number) else '▸'} ", theme.ACCENT)]
        if block.call is not None:
            return [_FOLD]
        return [_BAR if block.kind in ("user", "prompt") else (" " * MARGIN, theme.PLAIN)]

    def _laid(self, number: int) -> Laid:
        block, matches = self.pages.blocks[number], self.matches
        width = (self.size.width or self.app.size.width - 2) - MARGIN - 1
        width = width - 2 if block.tool or block.call is not None else min(width, MAX_WIDTH)
        query = matches.query if matches and matches.covers(block) else None
        return self._lay_out(number, width, query)

    def _height(self, number: int) -> int:
        return len(self._laid(number).lines) if self._is_shown(number) else 0

    def _current(self, number: int) -> list[tuple[int, int, int]] | None:
        """The current match, if it is in this block and Markdown has not changed its look."""
        if self.match is None or not self.matches or self.matches.blocks[self.match] != number:
            return None
        found = self._laid(number).matches
        ordinal = self.match - bisect_left(self.matches.blocks, number)
        return found[min(ordinal, len(found) - 1)] if found else None

    def _owner(self, number: int) -> int:
        call = self.pages.blocks[number].call
        return number if call is None else call

    def _is_open(self, call: int) -> bool:
        return self._all_open != (call in self._toggled)

    def _is_shown(self, number: int) -> bool:
        call = self.pages.blocks[number].call
        return call is None or self._is_open(call)

    def _down(self, place: Place) -> Iterator[Place]:
        start, first = place
        for number in range(start, len(self.pages.blocks)):
            for row in range(first if number == start else 0, self._height(number)):
                yield number, row

    def _up(self, place: Place) -> Iterator[Place]:
        start, last = place
        yield place
        for number in range(min(start, len(self.pages.blocks) - 1), -1, -1):
            height = self._height(number)
            for row in reversed(range(min(last, height) if number == start else height)):
                yield number, row

    def _reveal(self, place: Place) -> None:
        if place not in self.on_screen()[:-2]:
            self.top = place
            self.scroll_lines(-(self.page // 3))

    def _stay_in_view(self) -> None:
        if self.pages.blocks and not self._is_shown(self.top[0]):
            self.top = self._owner(self.top[0]), 0

    def on_click(self, event: events.Click) -> None:
        shown = self.on_screen()
        if event.y < len(shown) and self.pages.blocks[number := shown[event.y][0]].tool:
            self.cursor = number
            self.toggle()
            self.redraw()
