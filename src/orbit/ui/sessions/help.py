"""The sheet of keys, with any warnings above it."""

from typing import TYPE_CHECKING

from rich.style import Style
from rich.text import Text
from textual import events
from textual.strip import Strip

from orbit.model import State
from orbit.text import ICONS, plain
from orbit.ui import theme
from orbit.ui.keys import SECTIONS
from orbit.ui.sessions.overlay import Overlay
from orbit.ui.widgets.lines import LinesWidget, Span, line, window, wrapped

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

# Two columns fit a terminal of 80.
COLUMN_WIDTH, KEY_WIDTH = 39, 6
_MEANINGS = {
    State.NEEDS_ATTENTION: "needs attention: waits for you",
    State.WORKING: "working",
    State.FINISHED: "finished: ready for a prompt",
    State.SHELL: "shell: the agent has exited",
    State.IDLE: "not running",
}


class _Sheet(LinesWidget):
    DEFAULT_CSS = "_Sheet { height: 1fr; }"

    def __init__(self, blocks: list[list[list[Span]]], warnings: list[str]) -> None:
        super().__init__()
        self.scrolled = 0
        self._blocks, self._warnings = blocks, warnings

    def draw(self, width: int, height: int) -> list[Strip]:
        count = max(1, min(width // COLUMN_WIDTH, len(self._blocks) - 1))
        columns: list[list[list[Span]]] = [[] for _ in range(count)]
        for block in self._blocks:
            min(columns, key=len).extend([*block, []])
        cell = width // len(columns)
        strips = []
        for warning in self._warnings:
            strips += wrapped(self.app.console, Text(plain(warning), theme.ATTENTION), width, 1)
        for y in range(max(map(len, columns)) - 1):
            cells = [line(column[y] if y < len(column) else [], cell) for column in columns]
            strips.append(Strip.join(cells).adjust_cell_length(width, theme.PLAIN))
        self.scrolled, shown = window(strips, self.scrolled, width, height)
        return shown


class Help(Overlay):
    def __init__(self, dashboard: "Dashboard") -> None:
        keymap = dashboard.keymap
        blocks = {
            title: [(_keys(keymap.labels(b.action)), theme.KEY, b.help) for b in bindings]
            for title, bindings in SECTIONS.items()
        }
        blocks["States"] = [(ICONS[s], theme.STATES[s], words) for s, words in _MEANINGS.items()]
        self._sheet = _Sheet(
            [_block(title, rows) for title, rows in blocks.items()], dashboard.footer.warnings
        )
        super().__init__(dashboard, self._sheet)
        self.panel.border_title = "KEYS"
        self.footer.hints = [("↑ ↓", "scroll")]

    def take(self, event: events.Key | events.Paste) -> None:
        if not isinstance(event, events.Key):
            return
        action = self.dashboard.keymap.action_for(event.key, event.character)
        if action in ("back", "help", "quit"):
            self.close()
        else:
            self.scroll_by_key(action, max(1, self._sheet.size.height - 2))

    def scroll_lines(self, count: int) -> None:
        self._sheet.scrolled += count
        self._sheet.redraw()


def _keys(labels: list[str]) -> str:
    keys = " ".join(labels)
    return keys if len(keys) <= KEY_WIDTH else keys.replace("ctrl+", "^")


def _block(title: str, rows: list[tuple[str, Style, str]]) -> list[list[Span]]:
    lines = [
        [(f" {keys:>{KEY_WIDTH}}  ", style), (words, theme.PLAIN)] for keys, style, words in rows
    ]
    return [[(f" {title}", theme.STRONG)], *lines]
