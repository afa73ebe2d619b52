"""The sheet of keys, with any warnings above it."""

from collections.abc import Collection

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import ModalScreen
from textual.strip import Strip

from orbit.model import State
from orbit.text import ICONS, plain
from orbit.ui import theme
from orbit.ui.keys import SECTIONS, Keymap
from orbit.ui.widgets.lines import LinesWidget, Span, line, wrapped

COLUMN_WIDTH = 48
_MEANINGS = {
    State.NEEDS_ATTENTION: "needs attention: it waits for you",
    State.WORKING: "working",
    State.FINISHED: "finished: ready for a prompt",
    State.SHELL: "shell: the agent has exited",
    State.IDLE: "not running",
}


class _Sheet(LinesWidget):
    def __init__(self, blocks: list[list[list[Span]]], warnings: list[str]) -> None:
        super().__init__()
        self.scrolled = 0
        self._blocks, self._warnings = blocks, warnings

    def draw(self, width: int, height: int) -> list[Strip]:
        columns: list[list[list[Span]]] = [[] for _ in range(max(1, width // COLUMN_WIDTH))]
        for block in self._blocks:
            min(columns, key=len).extend([*block, []])
        cell = width // len(columns)
        strips = []
        for warning in self._warnings:
            strips += wrapped(self.app.console, Text(plain(warning), theme.ATTENTION), width, 1)
        for y in range(max(map(len, columns)) - 1):
            cells = [line(column[y] if y < len(column) else [], cell) for column in columns]
            strips.append(Strip.join(cells).adjust_cell_length(width, theme.PLAIN))
        self.scrolled = max(0, min(self.scrolled, len(strips) - height))
        return strips[self.scrolled :]


class Help(ModalScreen[None]):
    DEFAULT_CSS = "Help { background: ansi_default; }"

    def __init__(self, keymap: Keymap, actions: Collection[str], warnings: list[str]) -> None:
        super().__init__()
        self._keymap = keymap
        blocks: list[list[list[Span]]] = []
        for title, bindings in SECTIONS.items():
            rows = [
                [(f" {' '.join(keymap.labels(b.action)):>9}  ", theme.KEY), (b.help, theme.PLAIN)]
                for b in bindings
                if b.action in actions
            ]
            blocks.append([[(f" {title}", theme.STRONG)], *rows])
        legend = [
            [(f" {ICONS[state]:>9}  ", theme.STATES[state]), (meaning, theme.PLAIN)]
            for state, meaning in _MEANINGS.items()
        ]
        self._sheet = _Sheet([*blocks, [[(" States", theme.STRONG)], *legend]], warnings)

    def compose(self) -> ComposeResult:
        panel = Container(self._sheet, classes="panel lit")
        panel.border_title, panel.border_subtitle = "KEYS", "↑↓ scroll · esc close"
        yield panel

    def on_key(self, event: events.Key) -> None:
        event.stop()
        action = self._keymap.action_for(event.key, event.character)
        page = self._sheet.size.height
        if action in ("back", "help", "quit"):
            if self.is_active:
                self.dismiss()
        else:
            self._scroll(
                {"down": 1, "up": -1, "page_down": page, "page_up": -page}.get(action or "", 0)
            )

    def on_mouse_scroll_down(self) -> None:
        self._scroll(2)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-2)

    def _scroll(self, lines: int) -> None:
        self._sheet.scrolled += lines
        self._sheet.redraw()
