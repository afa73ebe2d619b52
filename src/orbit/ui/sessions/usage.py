"""The usage view: its keys, and the figures that it loads in the background."""

import time
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING

from textual import events
from textual.strip import Strip

from orbit.errors import OrbitError
from orbit.ui import theme
from orbit.ui.sessions.overlay import Overlay
from orbit.ui.sessions.usage_sheet import Sheet
from orbit.ui.widgets.lines import LinesWidget, line, window
from orbit.usage.daily import Line, lines_by_session
from orbit.usage.report import add_up

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

# In days; None is all time.
PERIODS = (7, 30, 90, None)


class _Window(LinesWidget):
    DEFAULT_CSS = "_Window { height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self.scrolled = 0
        self._laid_for: object = None
        self._strips: list[Strip] = []

    def draw(self, width: int, height: int) -> list[Strip]:
        if not self.sheet:
            return [line([(" Adding up…", theme.MUTED)], width)]
        if self._laid_for != (wanted := (self.sheet, width, height)):
            self._laid_for, self._strips = wanted, self.sheet.lines(width, height)
        self.scrolled, shown = window(self._strips, self.scrolled, width, height)
        return shown


class UsageView(Overlay):
    def __init__(self, dashboard: "Dashboard") -> None:
        self._window = _Window()
        super().__init__(dashboard, self._window)
        self._lines: Mapping[str, Sequence[Line]] | None = None
        self._days: int | None = 30
        self._by_cost = False
        self.footer.hints = [
            *(("← →", "period"), ("tab", "tokens or cost"), ("↑ ↓", "scroll")),
            (dashboard.keymap.label("refresh"), "refresh"),
        ]

    def on_mount(self) -> None:
        self._load()
        self._update()

    def _load(self) -> None:
        monitor = self.dashboard.monitor

        def work() -> Mapping[str, Sequence[Line]]:
            lines = monitor.peek(lambda _: lines_by_session(monitor.catalogue.database), None)
            if lines is None:
                raise OrbitError("the index is being rebuilt; refresh in a moment")
            return lines

        def show(lines: Mapping[str, Sequence[Line]]) -> None:
            self._lines = lines
            if self.is_attached:
                self._update()

        self.dashboard.background(work, show, lambda error: self.footer.say(str(error), "error"))

    def _update(self) -> None:
        days, snapshot = self._days, self.dashboard.snapshot
        if self._lines is not None:
            first = date.today() - timedelta(days - 1) if days else None
            since = time.mktime(first.timetuple()) if first else None
            usage = add_up(snapshot.sessions, self._lines, since)
            self._window.sheet = Sheet(usage, days, self._by_cost)
        self.panel.border_title = f"USAGE · {f'LAST {days} DAYS' if days else 'ALL TIME'}"
        partial = snapshot.progress is not None
        self.footer.warnings = ["Sessions are still being indexed, so this is not all."] * partial
        self.footer.redraw()
        self._window.redraw()

    def take(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            return
        action = self.dashboard.keymap.action_for(event.key, event.character)
        if event.key in ("left", "right"):
            at = PERIODS.index(self._days) + (1 if event.key == "right" else -1)
            self._days = PERIODS[at % len(PERIODS)]
            self._update()
        elif event.key == "tab":
            self._by_cost = not self._by_cost
            self._update()
        elif action == "refresh":
            self._load()
        elif action in ("back", "quit", "usage"):
            self.close()
        else:
            self.scroll_by_key(action, max(1, self._window.size.height - 2))

    def scroll_lines(self, count: int) -> None:
        self._window.scrolled += count
        self._window.redraw()
