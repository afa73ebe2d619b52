"""A full-screen view over the dashboard."""

import sys
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import ModalScreen
from textual.widget import Widget

from orbit.ui.sessions.footer import Footer

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

WHEEL_LINES = 3


class Overlay(ModalScreen[None], inherit_bindings=False):
    """It takes keys in the app's own turn, so those typed ahead of its closing reach the list."""

    DEFAULT_CSS = "Overlay { background: ansi_default; }"

    def __init__(self, dashboard: "Dashboard", content: Widget) -> None:
        super().__init__()
        self.dashboard = dashboard
        self.panel, self.footer = Container(content, classes="panel lit"), Footer()
        self.footer.fixed_hints = [(dashboard.keymap.label("back"), "close")]
        self._earlier_grab = dashboard.grab

    @property
    def is_open(self) -> bool:
        return self.dashboard.grab == self._grab

    def open(self) -> None:
        self.dashboard.grab = self._grab
        self.dashboard.push_screen(self)

    def close(self) -> None:
        self.dashboard.grab = self._earlier_grab
        self.dashboard.pop_screen()

    def take(self, event: events.Key | events.Paste) -> None:
        raise NotImplementedError

    def scroll_lines(self, count: int) -> None:
        raise NotImplementedError

    def scroll_by_key(self, action: str | None, page: int) -> None:
        """The keys that move through the list scroll here. Any other action does nothing."""
        steps: dict[str | None, int] = {"down": 1, "up": -1, "page_down": page, "page_up": -page}
        steps |= {"first": -sys.maxsize, "last": sys.maxsize}
        if action in steps:
            self.scroll_lines(steps[action])

    def compose(self) -> ComposeResult:
        yield self.panel
        yield self.footer

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-WHEEL_LINES)

    def _grab(self, event: events.Event) -> bool:
        if isinstance(event, events.Key | events.Paste):
            self.take(event)
            return True
        return False
