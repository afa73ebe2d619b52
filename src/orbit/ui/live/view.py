"""The widget that shows a pane's screen."""

from collections.abc import Callable

from textual.geometry import Offset
from textual.strip import Strip

from orbit.ui import theme
from orbit.ui.live.ansi import parse_rows
from orbit.ui.live.frame import Frame
from orbit.ui.widgets.lines import LinesWidget, line

_CURSOR_SHAPES = {"block": 2, "underline": 4, "bar": 6}
_HIDE_CURSOR = "\x1b[?25l"


class LiveView(LinesWidget):
    DEFAULT_CSS = "LiveView { height: 1fr; }"

    def __init__(self, write: Callable[[str], None], on_resized: Callable[[], None]) -> None:
        super().__init__()
        self.frame: Frame | None = None
        # Shown while there is no frame.
        self.notice = ""
        self.has_keys = False
        self.shows_history = False
        # The pane's cell at the top left, which is not its first if it is larger than the view.
        self.corner = Offset()
        self.on_clicked: Callable[[], None] = lambda: None
        self._write, self._on_resized = write, on_resized
        self._cursor_mode = _HIDE_CURSOR

    def draw(self, width: int, height: int) -> list[Strip]:
        if not (frame := self.frame):
            margin = " " * max(0, (width - len(self.notice)) // 2)
            return [line([], width)] * (height // 3) + [
                line([(margin + self.notice, theme.MUTED)], width)
            ]
        strips = list(parse_rows(frame.rows))
        if len(strips) > height and not self.has_keys:
            # A full-screen agent leaves a gap above its prompt, which would be all that is seen.
            gaps = [not strip.text.strip() for strip in strips]
            strips = [
                strip for y, strip in enumerate(strips) if not (gaps[y] and y and gaps[y - 1])
            ]
        left = max(0, frame.cursor_x + 1 - width) if self.has_keys and frame.shows_cursor else 0
        top = 0
        if len(strips) > height:
            # Agents ask their questions at the bottom of what they have drawn.
            used = next((y for y in reversed(range(len(strips))) if strips[y].text.strip()), 0)
            top = max(0, used + 1 - height)
            if self.has_keys and frame.shows_cursor and not self.shows_history:
                top = min(max(top, frame.cursor_y + 1 - height), frame.cursor_y)
        self.corner = Offset(left, top)
        return [
            strip.crop_extend(left, left + width, theme.PLAIN)
            for strip in strips[top : top + height]
        ]

    def paint(self) -> None:
        """Send the terminal the rows that changed, at once.

        Textual would wait for its next frame and compose them anew, which would be most of the
        time from a key to its echo. Nothing is laid over this widget except whole screens.
        """
        app, region = self.app, self.region
        if not region or app.screen is not self.screen or region.size != self._shown_size:
            self.redraw()
            self._write(self._place_cursor())
            return
        before, after = self._shown or [], self._lines(anew=True)
        filters, background = self.get_line_filters(), self.background_colors[1]
        output = []
        for y, strip in enumerate(after):
            if y < len(before) and (before[y] is strip or before[y] == strip):
                continue
            for line_filter in filters:
                strip = strip.apply_filter(line_filter, background)
            output.append(f"\x1b[{region.y + y + 1};{region.x + 1}H{strip.render(app.console)}")
        if len(output) > 1:
            # Or the cursor would be seen to run down the screen.
            output.insert(0, self._cursor_sequence(_HIDE_CURSOR))
        self._write("".join(output) + self._place_cursor())

    def _place_cursor(self) -> str:
        frame, region = self.frame, self.region
        wanted = self.has_keys and not self.shows_history and self.app.screen is self.screen
        if not (frame and wanted and region):
            return self._cursor_sequence(_HIDE_CURSOR)
        # Even a hidden cursor tells an input method where to open.
        at = region.offset + Offset(frame.cursor_x, frame.cursor_y) - self.corner
        self.app.cursor_position = at
        is_shown = frame.shows_cursor and region.contains(*at)
        mode = f"\x1b[{_CURSOR_SHAPES.get(frame.cursor_shape, 0)} q\x1b[?25h"
        move = f"\x1b[{max(at.y, 0) + 1};{max(at.x, 0) + 1}H"
        return move + self._cursor_sequence(mode if is_shown else _HIDE_CURSOR)

    def _cursor_sequence(self, mode: str) -> str:
        before, self._cursor_mode = self._cursor_mode, mode
        return mode if mode != before else ""

    def on_click(self) -> None:
        self.on_clicked()

    def on_resize(self) -> None:
        self._on_resized()
        self.call_after_refresh(self.paint)
