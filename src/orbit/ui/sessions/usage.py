"""The usage view: a chart by day, over tables by project, agent and model."""

import math
import time
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import zip_longest
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import ModalScreen
from textual.strip import Strip

from orbit.errors import OrbitError
from orbit.text import count
from orbit.ui import theme
from orbit.ui.sessions.footer import Footer
from orbit.ui.widgets.lines import LinesWidget, Span, line
from orbit.usage.daily import Line, lines_by_session
from orbit.usage.report import Grouping, Report, Totals, bar, dollars, footnote, label, report

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

# In days; None is all time.
PERIODS = (7, 30, 90, None)
AXIS_CELLS = 9
MAX_DAYS = 3660


class _Sheet(LinesWidget):
    DEFAULT_CSS = "_Sheet { height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self.usage: Report | None = None
        self.days: int | None = 30
        self.by_cost = False
        self.scrolled = 0

    def draw(self, width: int, height: int) -> list[Strip]:
        if not (usage := self.usage) or not usage.total.tokens:
            note = "No tokens were used in this period." if usage else "Adding up…"
            return [line([(f" {note}", theme.MUTED)], width)]
        total = usage.total
        kinds = f"   input {count(total.input)}, of which cached {count(total.cache_read)}"
        headline = [
            (f" {count(total.tokens)} tokens · {dollars(total)}", theme.STRONG),
            (f"{kinds} · output {count(total.output)}", theme.MUTED),
        ]
        chart = self._chart(usage.groups["day"], width, max(3, min(10, height // 3)))
        rows = [headline, [(f" {footnote(total)}", theme.MUTED)], [], *chart]
        strips = [line(row, width) for row in rows] + self._tables(usage, width)
        self.scrolled = max(0, min(self.scrolled, len(strips) - height))
        return strips[self.scrolled :]

    def _value(self, totals: Totals) -> float:
        return (totals.cost or 0) if self.by_cost else totals.tokens

    def _chart(self, by_day: Mapping[str, Totals], width: int, height: int) -> list[list[Span]]:
        today, room = date.today(), max(1, width - AXIS_CELLS - 2)
        span = self.days or (today - date.fromisoformat(min(by_day))).days + 1
        days = [str(today - timedelta(back)) for back in range(max(1, min(span, MAX_DAYS)))]
        values = [self._value(by_day[day]) if day in by_day else 0 for day in days]
        # Where there are more days than columns, a column stands for several.
        step = math.ceil(len(days) / room)
        values = [sum(values[at : at + step]) for at in range(0, len(days), step)][::-1]
        cells, most = min(10, room // len(values)), max(values)
        top = f"${most:,.{0 if most >= 100 else 2}f}" if self.by_cost else count(int(most))
        rows: list[list[Span]] = [
            [
                (f"{top * (row == height - 1):>{AXIS_CELLS - 2}} │", theme.MUTED),
                (
                    "".join(_column(value / (most or 1), height, row, cells) for value in values),
                    theme.ACCENT,
                ),
            ]
            for row in reversed(range(height))
        ]
        unit = (
            f"{'cost' if self.by_cost else 'tokens'} per {'day' if step == 1 else f'{step} days'}"
        )
        axis = f"{days[-1]}{unit:^{max(0, cells * len(values) - 15)}}today"
        return [*rows, [(" " * AXIS_CELLS + axis, theme.MUTED)]]

    def _tables(self, usage: Report, width: int) -> list[Strip]:
        half = width // 2 if width >= 100 else width
        left = self._table(usage, "agent", half) + self._table(usage, "model", half)
        if half == width:
            return left + self._table(usage, "project", width)
        right = self._table(usage, "project", width - half)
        pairs = zip_longest(left, right)
        return [Strip.join([a or line([], half), b or line([], width - half)]) for a, b in pairs]

    def _table(self, usage: Report, by: Grouping, width: int) -> list[Strip]:
        rows = sorted(usage.groups[by].items(), key=lambda pair: -self._value(pair[1]))
        most, cells = self._value(rows[0][1]) or 1, width // 6
        strips = [line([], width), line([(f" ▸ by {by}", theme.KEY)], width)]
        for name, totals in rows:
            figures = [
                (f"{count(totals.tokens):>5} {dollars(totals):>11} ", theme.PLAIN),
                (f"{bar(self._value(totals) / most, cells):<{cells}} ", theme.ACCENT),
            ]
            name = label(by, name, max(4, width - cells - 23))
            strips.append(line([(f"   {name}", theme.PLAIN)], width, figures))
        return strips


def _column(share: float, height: int, row: int, cells: int) -> str:
    eighths = max(round(share * height * 8), share > 0) - 8 * row
    return (" ▁▂▃▄▅▆▇█"[max(0, min(8, eighths))] * max(1, cells - 1)).ljust(cells)


class UsageView(ModalScreen[None], inherit_bindings=False):
    DEFAULT_CSS = "UsageView { background: ansi_default; }"

    def __init__(self, dashboard: "Dashboard") -> None:
        super().__init__()
        self._dashboard = dashboard
        self._lines: Mapping[str, Sequence[Line]] | None = None
        self._sheet, self._footer = _Sheet(), Footer()
        self._panel = Container(self._sheet, classes="panel lit")
        key = dashboard.keymap.label
        self._footer.hints = [("← →", "period"), ("tab", "tokens or cost"), ("↑ ↓", "scroll")]
        self._footer.hints.append((key("refresh"), "refresh"))
        self._footer.fixed_hints = [(key("back"), "close")]

    def compose(self) -> ComposeResult:
        yield self._panel
        yield self._footer

    def on_mount(self) -> None:
        self._load()
        self._update()

    def _load(self) -> None:
        monitor = self._dashboard.monitor

        def work() -> Mapping[str, Sequence[Line]]:
            lines = monitor.peek(lambda _: lines_by_session(monitor.catalogue.database), None)
            if lines is None:
                raise OrbitError("the index is being rebuilt; refresh in a moment")
            return lines

        def take(lines: Mapping[str, Sequence[Line]]) -> None:
            self._lines = lines
            if self.is_attached:
                self._update()

        self._dashboard.background(work, take, lambda error: self._footer.say(str(error), "error"))

    def _update(self) -> None:
        days, snapshot = self._sheet.days, self._dashboard.snapshot
        if self._lines is not None:
            first = date.today() - timedelta(days - 1) if days else None
            since = time.mktime(first.timetuple()) if first else None
            self._sheet.usage = report(snapshot.sessions, self._lines, since)
        self._panel.border_title = f"USAGE · {f'LAST {days} DAYS' if days else 'ALL TIME'}"
        partial = snapshot.progress is not None
        self._footer.warnings = ["Sessions are still being indexed, so this is not all."] * partial
        self._footer.redraw()
        self._sheet.redraw()

    def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        sheet, action = self._sheet, self._dashboard.keymap.action_for(event.key, event.character)
        if event.key in ("left", "right"):
            at = PERIODS.index(sheet.days) + (1 if event.key == "right" else -1)
            sheet.days = PERIODS[at % len(PERIODS)]
            self._update()
        elif event.key == "tab":
            sheet.by_cost = not sheet.by_cost
        elif action == "refresh":
            self._load()
        elif action in ("back", "quit", "usage") and self.is_active:
            self.dismiss()
        steps = {"down": 1, "up": -1, "page_down": sheet.size.height, "page_up": -sheet.size.height}
        self._scroll(steps.get(action or "", 0))

    def on_mouse_scroll_down(self) -> None:
        self._scroll(2)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-2)

    def _scroll(self, lines: int) -> None:
        self._sheet.scrolled += lines
        self._sheet.redraw()
