"""The wave dashboard's layout and keys. It is a whole app in pane 0, and a page of the main one."""

from collections.abc import Callable
from typing import Literal

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.strip import Strip

from orbit.text import one_line
from orbit.ui import theme
from orbit.ui.wave.log import Details, LogPanel, title
from orbit.ui.wave.table import AgentTable
from orbit.ui.widgets.lines import LinesWidget, Span, line, span_width
from orbit.wave.board import roster
from orbit.wave.board.follower import Follower, Update
from orbit.wave.board.log import CHIPS, BrokerLog
from orbit.wave.board.wire import Status
from orbit.wave.broker.summaries import idle_time
from orbit.wave.config.settings import BrokerLog as LogSettings

# A terminal of its own, a pane of the wave's grid, or a page of the main dashboard.
Place = Literal["terminal", "grid", "page"]

_QUIT: list[Span] = [("q", theme.KEY), (" quit ", theme.MUTED)]
_WAYS_OUT: dict[Place, list[Span]] = {
    "terminal": _QUIT,
    "grid": [("ctrl+o d", theme.KEY), (" detach  ", theme.MUTED), *_QUIT],
    "page": [("q", theme.KEY), (" back ", theme.MUTED)],
}
_STEPS = {"up": -1, "k": -1, "down": 1, "j": 1}
_PAGES = {"pageup": -1, "pagedown": 1}
_LINKS: dict[str, Span] = {
    "unreachable": ("⚠ broker unreachable", theme.ERROR + theme.STRONG),
    "disabled": ("broker disabled", theme.MUTED),
}
_GAP: Span = ("  ·  ", theme.MUTED)


class Bar(LinesWidget):
    """One line of parts. Where they do not fit, the first goes, as the others are warnings."""

    DEFAULT_CSS = "Bar { height: 1; }"

    def __init__(self, right: list[Span]) -> None:
        super().__init__()
        self.parts: list[Span] = []
        self._right = right

    def draw(self, width: int, height: int) -> list[Strip]:
        spans = [span for part in self.parts for span in (_GAP, part)][1:]
        if span_width(spans) >= width and len(self.parts) > 1:
            spans = [*spans[2:], _GAP, spans[0]]
        return [line([(" ", theme.PLAIN), *spans], width, self._right)]


class Heard(Message):
    def __init__(self, update: Update) -> None:
        super().__init__()
        self.update = update


class WaveScreen(Screen[None], inherit_bindings=False):
    DEFAULT_CSS = """
    WaveScreen { layers: base overlay; }
    WaveScreen #agents { height: 1fr; }
    WaveScreen #details { layer: overlay; dock: top; height: 100%; display: none; }
    """

    def __init__(
        self, name: str | None, settings: LogSettings, leave: Callable[[], object], place: Place
    ) -> None:
        super().__init__()
        self._leave, self._nested, self._settings = leave, place == "page", settings
        self._messages = BrokerLog(settings.max_messages)
        self._follower = Follower(
            name, settings.max_messages, lambda u: self.post_message(Heard(u))
        )
        self._update, self._status = Update(name or "", "connecting"), Status(())
        self._shows_log, self._reading = settings.default_visible, False
        self._heading = Bar(_WAYS_OUT[place])
        self._tally, self._table = Bar([]), AgentTable()
        self._panel, self._details = LogPanel(self._messages), Details()
        self._panel_frame = Container(self._panel, id="log", classes="panel lit")
        self._overlay = Container(self._details, id="details", classes="panel lit")
        self._overlay.border_subtitle = "↑↓ scroll · Esc close"
        self._panel_shape = (-1, "")

    def compose(self) -> ComposeResult:
        yield self._heading
        yield Container(self._table, id="agents", classes="panel")
        yield self._tally
        yield self._panel_frame
        yield self._overlay

    def on_mount(self) -> None:
        self._show()
        self._follower.start()

    def on_unmount(self) -> None:
        self._follower.stop()

    def on_resize(self) -> None:
        self._show()

    def on_heard(self, heard: Heard) -> None:
        heard.stop()
        update = self._update = heard.update
        self._status = update.status or self._status
        if update.entries:
            self._messages.add(update.entries)
            self._panel.redraw()
        self._show()

    def on_key(self, event: events.Key) -> None:
        event.stop()
        key = event.key
        if key in ("q", "ctrl+c") or (key == "escape" and self._nested and not self._reading):
            self._leave()
            return
        self._follower.refresh()
        if self._reading:
            self._key_in_overlay(key)
        elif key == "l":
            self._shows_log = not self._shows_log
        elif key in _PAGES:
            self._table.scroll_by(_PAGES[key] * max(1, self._table.size.height - 4))
        elif self._shows_log:
            self._key_in_panel(key)
        self._overlay.display = self._reading
        self._panel.redraw()
        self._show()

    def _key_in_overlay(self, key: str) -> None:
        self._reading = key != "escape"
        self._details.scroll_by(_STEPS.get(key, 0) + _PAGES.get(key, 0) * (self.size.height - 3))

    def _key_in_panel(self, key: str) -> None:
        if key == "a":
            self._messages.show_all()
        elif key in CHIPS:
            self._messages.toggle(CHIPS[key])
        elif key in _STEPS:
            self._messages.move(_STEPS[key])
        elif key == "enter" and (row := self._messages.highlighted):
            self._reading = True
            self._overlay.border_title = Content(f"Message details — {row.newest.label}")
            self._details.show(row.newest.message)

    def on_mouse_scroll_down(self) -> None:
        self._wheel(1)

    def on_mouse_scroll_up(self) -> None:
        self._wheel(-1)

    def _wheel(self, steps: int) -> None:
        if self._reading:
            self._details.scroll_by(steps)
        else:
            self._messages.move(steps)
            self._panel.redraw()

    def _show(self) -> None:
        update, status = self._update, self._status
        name = [(one_line(update.name), theme.STRONG)] if update.name else []
        self._heading.parts = [("orbit wave", theme.KEY), *name]
        self._table.agents = roster.lines(status.agents)
        connecting = update.link == "connecting"
        self._table.notice = "Connecting…" if connecting else "No agents connected yet"
        if update.link == "unreachable" and not update.name:
            self._table.notice = "No wave runs here, and no broker answers at GIT_PAW_BROKER_URL"
        self._tally.parts = [(roster.tally(status.agents), theme.PLAIN)]
        if status.wave and status.wave.stalled:
            stalled = f"wave stalled {idle_time(status.wave.idle_seconds)}"
            self._tally.parts.append((stalled, theme.ATTENTION))
        if update.link in _LINKS:
            self._tally.parts.append(_LINKS[update.link])
        if not self._shows_log:
            self._tally.parts.append(("broker log hidden — press l to show", theme.MUTED))
        self._shape_panel()
        for widget in (self._heading, self._table, self._tally):
            widget.redraw()

    def _shape_panel(self) -> None:
        wanted = self._settings.height_lines if self._shows_log else 0
        titled, lines = roster.layout(self.app.size.height, wanted, self._table.lines_needed + 2)
        if titled != self._heading.display:
            self._heading.display = titled
        label = title(self._messages, self.app.size.width)
        # Setting either, even to what it is, has the whole panel drawn again.
        if lines != self._panel_shape[0]:
            self._panel_frame.display = lines > 0
            self._panel_frame.styles.height = lines
        if label != self._panel_shape[1]:
            self._panel_frame.border_title = Content(label)
        self._panel_shape = lines, label
