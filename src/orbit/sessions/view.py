"""Which sessions the dashboard shows, in what order, and under which headings."""

from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple, get_args
from unicodedata import normalize

from orbit import paths
from orbit.config.settings import GroupBy, Sort
from orbit.model import DORMANT, Session, State

SORTS: tuple[Sort, ...] = get_args(Sort)
GROUPINGS: tuple[GroupBy | None, ...] = (None, *get_args(GroupBy))


class View(NamedTuple):
    sort: Sort = "age"
    group: GroupBy | None = None
    show_all: bool = False

    def next_sort(self) -> "View":
        return self._replace(sort=SORTS[(SORTS.index(self.sort) + 1) % len(SORTS)])

    def next_group(self) -> "View":
        return self._replace(group=GROUPINGS[(GROUPINGS.index(self.group) + 1) % len(GROUPINGS)])


class Heading(NamedTuple):
    name: str
    size: int


def recent(sessions: Iterable[Session], cutoff: float) -> list[Session]:
    """Leaves out old, hidden and unprompted sessions, but never one that is live or blocked."""
    return [
        row
        for row in sessions
        if (row.status is not DORMANT and row.status.state is not State.IDLE)
        or (((row.modified >= cutoff and row.messages) or row.pinned) and not row.hidden)
    ]


def among(sessions: Iterable[Session], keys: Collection[str]) -> list[Session]:
    return [row for row in sessions if row.key in keys]


def ordered(sessions: Sequence[Session], sort: Sort) -> list[Session]:
    """Blocked sessions lead in every order, then pinned ones. Ties keep a snapshot's order."""
    blocked = list(takewhile(lambda row: row.status.state is State.NEEDS_ATTENTION, sessions))
    rest = list(sessions[len(blocked) :])
    if sort == "tokens":
        rest.sort(key=lambda row: -1 if row.tokens is None else row.tokens, reverse=True)
    elif sort == "project":
        names = {cwd: (paths.short(cwd).casefold(), cwd) for cwd in {row.cwd for row in rest}}
        rest.sort(key=lambda row: names[row.cwd])
    elif sort == "agent":
        rest.sort(key=lambda row: row.agent)
    rest.sort(key=attrgetter("pinned"), reverse=True)
    return blocked + rest


def grouped(sessions: Sequence[Session], group: GroupBy | None) -> Sequence[Session | Heading]:
    """A group stands where its first session stood, and keeps the order inside it."""
    if group is None:
        return sessions
    groups: dict[str, list[Session]] = {}
    for row in sessions:
        groups.setdefault(row.agent if group == "agent" else row.cwd, []).append(row)
    entries: list[Session | Heading] = []
    for name, rows in groups.items():
        entries += [Heading(paths.tilde(name) or "unknown directory", len(rows)), *rows]
    return entries


class Matcher:
    """Filters one list by title, path, branch or agent, again and again as the user types."""

    def __init__(self, sessions: Sequence[Session]) -> None:
        self._sessions = sessions
        self._texts: list[str] = []

    def matching(self, query: str) -> Sequence[Session]:
        """The sessions that have every word of `query`."""
        words = [paths.expanded(word) for word in query.split()]
        if not words:
            return self._sessions
        self._texts = self._texts or list(map(_searched, self._sessions))
        numbers: Sequence[int] = range(len(self._texts))
        texts = self._texts
        for word in map(_folded, words):
            numbers = [number for number in numbers if word in texts[number]]
        return [self._sessions[number] for number in numbers]


def _searched(row: Session) -> str:
    labels = f"{row.agent} {row.wave or ''} {row.host or ''}"
    return _folded(f"{row.title[:300]} {row.cwd} {row.branch} {labels}")


def _folded(text: str) -> str:
    return normalize("NFC", text).casefold()
