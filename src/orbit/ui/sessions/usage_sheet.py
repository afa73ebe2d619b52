"""Lay out a usage report: a chart by day, over tables by agent, model, project and day."""

import math
from collections.abc import Mapping
from datetime import date, timedelta
from itertools import zip_longest
from typing import NamedTuple

from textual.strip import Strip

from orbit.text import count
from orbit.ui import theme
from orbit.ui.widgets.lines import Span, line
from orbit.usage.report import Grouping, Report, Totals, bar, dollars, footnote, label

AXIS_CELLS = 9
MAX_DAYS = 3660
# From this width on, the tables stand in two columns.
WIDE = 100


class Sheet(NamedTuple):
    usage: Report
    # The period; None is all time.
    days: int | None
    by_cost: bool

    def lines(self, width: int, height: int) -> list[Strip]:
        """`height` is how many can be seen at once."""
        total = self.usage.total
        if not total.tokens:
            return [line([(" No tokens were used in this period.", theme.MUTED)], width)]
        kinds = f"   input {count(total.input)}, of which cached {count(total.cache_read)}"
        headline = [
            (f" {count(total.tokens)} tokens · {dollars(total)}", theme.STRONG),
            (f"{kinds} · output {count(total.output)}", theme.MUTED),
        ]
        chart = self._chart(self.usage.groups["day"], width, max(3, min(12, height // 4)))
        rows = [headline, [(f" {footnote(total)}", theme.MUTED)], [], *chart]
        return [line(row, width) for row in rows] + self._tables(width)

    def _value(self, totals: Totals) -> float:
        return (totals.cost or 0) if self.by_cost else totals.tokens

    def _chart(self, by_day: Mapping[str, Totals], width: int, height: int) -> list[list[Span]]:
        today, room = date.today(), max(1, width - AXIS_CELLS - 1)
        span = self.days or (today - date.fromisoformat(min(by_day))).days + 1
        days = [str(today - timedelta(back)) for back in range(max(7, min(span, MAX_DAYS)))]
        values = [self._value(by_day[day]) if day in by_day else 0 for day in days]
        # Where there are more days than columns, a column stands for several.
        step = math.ceil(len(days) / room)
        values = [sum(values[at : at + step]) for at in range(0, len(days), step)][::-1]
        cells, most = min(10, room // len(values)), max(values)
        top = f"${most:,.{0 if most >= 100 else 2}f}" if self.by_cost else count(int(most))
        rows: list[list[Span]] = []
        for row in reversed(range(height)):
            scale = f"{top:>{AXIS_CELLS - 2}} ┤" if row == height - 1 else f"{'│':>{AXIS_CELLS}}"
            columns = "".join(_column(value / (most or 1), height, row, cells) for value in values)
            rows.append([(scale, theme.MUTED), (columns, theme.ACCENT)])
        period = "day" if step == 1 else f"{step} days"
        unit = f" {'cost' if self.by_cost else 'tokens'} per {period} "
        middle = unit.center(cells * len(values) - len(f"{days[-1]}  today"), "─")
        return [*rows, [(f"{'└':>{AXIS_CELLS}}{days[-1]} {middle} today", theme.MUTED)]]

    def _tables(self, width: int) -> list[Strip]:
        if width < WIDE:
            return self._column_of(("agent", "model", "project", "day"), width)
        half, rest = width // 2, width - width // 2
        left = self._column_of(("agent", "model", "day"), half)
        pairs = zip_longest(left, self._column_of(("project",), rest))
        return [Strip.join([a or line([], half), b or line([], rest)]) for a, b in pairs]

    def _column_of(self, groupings: tuple[Grouping, ...], width: int) -> list[Strip]:
        return [strip for by in groupings for strip in self._table(by, width)]

    def _table(self, by: Grouping, width: int) -> list[Strip]:
        rows = list(self.usage.groups[by].items())
        rows = rows[::-1] if by == "day" else sorted(rows, key=lambda row: -self._value(row[1]))
        most, cells = max(self._value(totals) for _, totals in rows) or 1, width // 6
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
