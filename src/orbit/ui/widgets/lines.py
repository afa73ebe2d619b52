"""Build screen lines directly. It is several times quicker than laying out rich text, and no
markup is ever parsed."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from orbit.text import plural
from orbit.ui import theme

Span = tuple[str, Style]


def clipped(spans: Sequence[Span], width: int) -> list[Span]:
    """As much as fits, ending in an ellipsis if that is not all."""
    if span_width(spans) <= width:
        return list(spans)
    kept: list[Span] = []
    for text, style in spans:
        size = cell_len(text)
        if size >= width:
            return [*kept, (set_cell_size(text, width - 1) + "…", style)] if width > 0 else kept
        kept.append((text, style))
        width -= size
    return kept


def span_width(spans: Sequence[Span]) -> int:
    return sum([cell_len(text) for text, _ in spans])


def line(
    left: Sequence[Span], width: int, right: Sequence[Span] = (), base: Style | None = None
) -> Strip:
    """One line of exactly `width` cells. The left side gives way to the right."""
    right = clipped(right, width)
    room = width - span_width(right)
    left = clipped(left, room - bool(right))
    spans = [*left, (" " * (room - span_width(left)), Style.null()), *right]
    return Strip([Segment(text, base + style if base else style) for text, style in spans], width)


def wrapped(console: Console, text: Text, width: int, indent: int = 0) -> list[Strip]:
    """`text` folded into lines of `width` cells, of which the last is a margin."""
    margin = (" " * indent, Style.null())
    return [
        line([margin, *((s.text, s.style or margin[1]) for s in _styled(console, part))], width)
        for part in text.wrap(console, max(1, width - indent - 1), overflow="fold")
    ]


def window(strips: list[Strip], top: int, width: int, height: int) -> tuple[int, list[Strip]]:
    """`top` kept within bounds, and the lines from there. The last says so if more follow."""
    below = len(strips) - height
    top = max(0, min(top, below))
    shown = strips[top : top + height]
    if below > top and height > 1:
        shown[-1] = line([(f" ↓ {plural(below - top + 1, 'more line')}", theme.MUTED)], width)
    return top, shown


def _styled(console: Console, text: Text) -> list[Segment]:
    text.rstrip()
    return list(Segment.apply_style(text.render(console), console.get_style(text.style or "none")))


class LinesWidget(Widget):
    """Shows the lines that `draw` returns. It takes no border or padding: put those on a parent."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._shown: list[Strip] | None = None
        self._shown_size = self.size

    def draw(self, width: int, height: int) -> list[Strip]:
        raise NotImplementedError

    def redraw(self) -> None:
        """Draw again, and send the terminal only the lines that differ."""
        before, after = self._shown, self._lines(anew=True)
        if before is None:
            self.refresh()
        elif rows := [y for y, strip in enumerate(after) if before[y : y + 1] != [strip]]:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in rows))

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = self._lines()[crop.y : crop.bottom]
        for line_filter in self.get_line_filters():
            background = self.background_colors[1]
            strips = [strip.apply_filter(line_filter, background) for strip in strips]
        return [strip.crop(crop.x, crop.right) for strip in strips]

    def _lines(self, anew: bool = False) -> list[Strip]:
        width, height = size = self.size
        if anew or self._shown is None or size != self._shown_size:
            strips = self.draw(width, height)[:height] if width and height else []
            self._shown = strips + [line([], width)] * (height - len(strips))
            self._shown_size = size
        return self._shown
