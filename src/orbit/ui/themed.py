"""An app that wears orbit's theme and fits it to the terminal's background."""

from typing import TypeVar

from textual._styles_cache import StylesCache
from textual.await_complete import AwaitComplete
from textual.color import Color

from orbit.ui import theme
from orbit.ui.input.app import TerminalApp
from orbit.ui.input.messages import TerminalReply
from orbit.ui.widgets.lines import LinesWidget

Result = TypeVar("Result")


class ThemedApp(TerminalApp[Result], inherit_bindings=False):
    """A subclass's CSS should start with `theme.CSS`."""

    def __init__(self, setting: str) -> None:
        """`setting` is the `theme` in config.toml."""
        super().__init__()
        self._asks_background = setting == "auto"
        self.selected_tint = theme.PLAIN
        self._wear(theme.BACKGROUNDS.get(setting))

    def write_raw(self, data: str) -> None:
        """Send the terminal a sequence, between frames."""
        if self._driver:
            self._driver.write(data)

    def pop_screen(self) -> AwaitComplete:
        # Textual 8 keeps the drawn lines of the last 1,024 widgets, closed or not, in this cache.
        StylesCache.get_inner_outer.cache_clear()
        return super().pop_screen()

    def on_ready(self) -> None:
        if self._asks_background:
            self.write_raw(theme.ASK_BACKGROUND)

    def on_terminal_reply(self, reply: TerminalReply) -> None:
        if self._asks_background and (background := theme.background_in(reply.text)):
            self._wear(background)
            for widget in self.screen_stack[0].query(LinesWidget):
                widget.redraw()

    def _wear(self, background: Color | None) -> None:
        self.selected_tint = theme.selection(background)
        chosen = theme.textual_theme(dark=background is None or background.brightness < 0.5)
        self.register_theme(chosen)
        self.theme = chosen.name
