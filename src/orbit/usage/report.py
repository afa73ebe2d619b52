"""Add usage up, and write its figures for people."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from orbit import paths
from orbit.model import Session
from orbit.text import count, one_line
from orbit.usage.daily import Line, day_of

Grouping = Literal["day", "project", "agent", "model"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)


class Totals(NamedTuple):
    tokens: int
    input: int
    output: int
    cache_read: int
    cache_write: int
    # In dollars, of the tokens that have a price. None if none has.
    cost: float | None
    unpriced_tokens: int


class Report(NamedTuple):
    total: Totals
    # Days are in order. The others have the most tokens first.
    groups: dict[Grouping, dict[str, Totals]]


def add_up(
    sessions: Iterable[Session], lines: Mapping[str, Sequence[Line]], since: float | None = None
) -> Report:
    """`since` counts from the start of its day."""
    first_day = "" if since is None else day_of(since)
    by: dict[Grouping, dict[str, list[Line]]] = {grouping: {} for grouping in GROUPINGS}
    for session in sessions:
        if own := [line for line in lines.get(session.key, ()) if line.day >= first_day]:
            by["project"].setdefault(session.cwd, []).extend(own)
            by["agent"].setdefault(session.agent, []).extend(own)
            for line in own:
                by["day"].setdefault(line.day, []).append(line)
                by["model"].setdefault(line.model, []).append(line)
    groups = {}
    for grouping, named in by.items():
        totals = sorted((name, _add(group)) for name, group in named.items())
        if grouping != "day":
            totals.sort(key=lambda pair: -pair[1].tokens)
        groups[grouping] = dict(totals)
    return Report(_add([line for group in by["agent"].values() for line in group]), groups)


def _add(lines: list[Line]) -> Totals:
    _, _, *counts, costs = zip(*lines, strict=True) if lines else [()] * len(Line._fields)
    tokens, sent, received, read, written = map(sum, counts)
    priced = [cost for cost in costs if cost is not None]
    unpriced = sum([line.tokens for line in lines if line.cost is None])
    cost = round(sum(priced), 6) if priced or not lines else None
    return Totals(tokens, sent, received, read, written, cost, unpriced)


def label(grouping: Grouping, name: str, limit: int) -> str:
    """The end of a long name says the most."""
    name = one_line(paths.tilde(name) if grouping == "project" else name, 4096) or "unknown"
    return name if len(name) <= limit else f"…{name[1 - limit :]}"


def dollars(totals: Totals) -> str:
    """With a plus if some of the tokens have no price, and a dash if none has."""
    if totals.cost is None:
        return "–"
    return f"${totals.cost:,.2f}{'+' * bool(totals.unpriced_tokens)}"


def footnote(totals: Totals) -> str:
    unpriced = f" {count(totals.unpriced_tokens)} tokens have no known price."
    return "Cost is an estimate at API prices." + unpriced * bool(totals.unpriced_tokens)


def bar(share: float, cells: int) -> str:
    """Anything above nothing shows."""
    whole, part = divmod(max(round(share * cells * 8), share > 0), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[part].strip()
