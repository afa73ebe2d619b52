"""The banner and the counts. On a small terminal they share one line."""

from collections import Counter

from rich.style import Style
from textual.color import Color
from textual.strip import Strip

from orbit.model import Snapshot, State
from orbit.text import ICONS, plural
from orbit.ui import theme
from orbit.ui.widgets.lines import LinesWidget, Span, line, span_width

BANNER = (
    " ▄▄▄▄        ▄     ▀  ▄  ",
    "█    █ █▄▀▀  █▄▀▀▄ █ ▀█▀▀",
    "█    █ █     █   █ █  █  ",
    " ▀▀▀▀  ▀     ▀▀▀▀  ▀   ▀▀",
)
BAR_CELLS = 10
_ENDS = Color.parse(theme.ACCENT_COLOUR), Color.parse("#2fb5c9")
_GRADIENT = [
    Style(color=_ENDS[0].blend(_ENDS[1], column / len(BANNER[0])).hex)
    for column in range(len(BANNER[0]))
]
_DOT: Span = (" · ", theme.MUTED)


def bar(label: str, share: float, note: str) -> list[Span]:
    filled = int(share * BAR_CELLS)
    return [
        (f"{label} ", theme.MUTED),
        ("━" * filled, theme.ACCENT),
        ("─" * (BAR_CELLS - filled), theme.MUTED),
        (f" {note}", theme.MUTED),
    ]


def joined(groups: list[list[Span]]) -> list[Span]:
    return [span for group in groups for span in (_DOT, *group)][1:]


class Header(LinesWidget):
    DEFAULT_CSS = "Header { height: 1; }"

    def __init__(self) -> None:
        super().__init__()
        self._states: Counter[State] = Counter()
        self._agents: list[str] = []
        self._total = self._shown_count = 0
        self._extras: dict[str, list[Span]] = {}

    def show(self, snapshot: Snapshot) -> None:
        self._states = Counter([row.status.state for row in snapshot.active])
        self._agents = sorted({row.agent for row in snapshot.sessions})
        self._total, share = len(snapshot.sessions), snapshot.progress
        self.set_extra("index", [] if share is None else bar("indexing", share, f"{share:.0%}"))

    def set_shown(self, count: int) -> None:
        self._shown_count = count
        self.redraw()

    def set_extra(self, name: str, spans: list[Span]) -> None:
        """Show, replace or (given none) remove a note beside the counts, such as a `bar`."""
        self._extras[name] = spans
        self.redraw()

    def draw(self, width: int, height: int) -> list[Strip]:
        counts = [
            [(f"{ICONS[state]} {state} {self._states[state]}", theme.STATES[state])]
            for state in State
            if self._states[state]
        ]
        states = joined(counts) or [("nothing is running", theme.MUTED)]
        total = [(f"{self._shown_count:,} of {plural(self._total, 'session')}", theme.MUTED)]
        extras = joined([spans for spans in self._extras.values() if spans])
        if height < len(BANNER) or width < 70:
            left = [(" orbit  ", theme.KEY), *states]
            # What is blocked matters most, so the rest gives way.
            choices = (joined([extras, total]), extras, total) if extras else (total,)
            fitting = (c for c in choices if span_width(left) + span_width(c) + 3 <= width)
            return [line(left, width, [*next(fitting, []), (" ", theme.PLAIN)])]
        agents = [[(name, theme.MUTED)] for name in self._agents]
        notes: tuple[list[Span], ...] = ([], states, joined([total, *agents]), extras)
        return [
            line(
                [
                    (" ", theme.PLAIN),
                    *zip(art, _GRADIENT, strict=True),
                    ("    ", theme.PLAIN),
                    *note,
                ],
                width,
            )
            for art, note in zip(BANNER, notes, strict=True)
        ]
