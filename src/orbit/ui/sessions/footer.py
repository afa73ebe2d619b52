"""The last two lines: a message or the prompt, and the keys that matter now."""

import time
from typing import Literal

from rich.style import Style
from textual.strip import Strip
from textual.timer import Timer

from orbit.text import one_line
from orbit.ui import theme
from orbit.ui.widgets.lines import LinesWidget, Span, line, span_width
from orbit.ui.widgets.prompt import Prompt

Level = Literal["info", "warning", "error"]
_STYLES: dict[Level, Style] = {
    "info": theme.PLAIN,
    "warning": theme.ATTENTION,
    "error": theme.ERROR,
}
_SECONDS: dict[Level, float] = {"info": 5, "warning": 15, "error": 15}
_READING_SECONDS = 3
_CURSOR = Style(reverse=True)


class Footer(LinesWidget):
    DEFAULT_CSS = "Footer { height: 2; }"

    def __init__(self) -> None:
        super().__init__()
        self.prompt: Prompt | None = None
        # A key and its word. Those at the end of `hints` go first when room is short.
        self.hints: list[tuple[str, str]] = []
        self.fixed_hints: list[tuple[str, str]] = []
        # Shown while nothing else is.
        self.warnings: list[str] = []
        self._message: Span | None = None
        self._timer: Timer | None = None
        self._read_at: float | None = None

    def say(self, text: str, level: Level = "info", sticky: bool = False) -> None:
        if self._timer:
            self._timer.stop()
        self._message = (one_line(text, 600), _STYLES[level]) if text else None
        self._read_at = None
        if text and not sticky:
            self._timer = self.set_timer(_SECONDS[level], lambda: self.say(""))
            self._read_at = time.monotonic() + _READING_SECONDS
        self.redraw()

    def drop_if_read(self) -> None:
        """At a key, so that an old error does not pass for the answer to it."""
        if self._read_at is not None and time.monotonic() >= self._read_at:
            self.say("")

    def draw(self, width: int, height: int) -> list[Strip]:
        if self.prompt:
            ends = _hint_spans([("⏎", "done"), ("esc", "cancel"), *self.prompt.hints])
            return [self._prompt_line(self.prompt, width), line(ends, width)]
        hints, fixed = self.hints[:], _hint_spans(self.fixed_hints)
        while hints and span_width(_hint_spans(hints) + fixed) > width:
            hints.pop()
        keys = line(_hint_spans(hints) + fixed, width)
        if self._message:
            text, style = self._message
            # The remedy is at the end of a long message, so it gets the keys' line too.
            cut = text.rfind(" ", 0, width - 1) if span_width([self._message]) >= width else -1
            if cut > 0:
                return [
                    line([(f" {part.strip()}", style)], width) for part in (text[:cut], text[cut:])
                ]
            return [line([(f" {text}", style)], width), keys]
        if not self.warnings:
            return [line([], width), keys]
        more = [(f"+{len(self.warnings) - 1} more under ? ", theme.MUTED)][: len(self.warnings) - 1]
        return [line([(f" {one_line(self.warnings[0])}", theme.ATTENTION)], width, more), keys]

    def _prompt_line(self, prompt: Prompt, width: int) -> Strip:
        label: Span = (f" {prompt.label} ", theme.KEY)
        text = prompt.text
        while text and span_width([label, (text, theme.PLAIN)]) > width - 3:
            text = text[1:]
        cursor: Span = (prompt.tail[:1] or " ", _CURSOR)
        return line([label, (text, theme.PLAIN), cursor, (prompt.tail[1:], theme.PLAIN)], width)


def _hint_spans(hints: list[tuple[str, str]]) -> list[Span]:
    pairs = (((f" {key}", theme.KEY), (f" {word} ", theme.MUTED)) for key, word in hints if key)
    return [span for pair in pairs for span in pair]
