"""The broker log: a ring buffer of messages, and the rows that a filter makes of it."""

from collections import deque
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from orbit.records.rosters import Json
from orbit.text import one_line
from orbit.wave.board.wire import Entry
from orbit.wave.broker import protocol, summaries

# Each chip's key and type. An answer has no chip.
CHIPS = {
    "1": "status",
    "2": "artifact",
    "3": "blocked",
    "4": "verified",
    "5": "feedback",
    "6": "question",
    "7": "intent",
    "8": "verify-now",
    "9": "advanced-main",
    "0": "learning",
}
_BLANKS = dict.fromkeys((*range(0x20), *range(0x7F, 0xA0)), " ")


class Held(NamedTuple):
    # Counted here, as a broker's own numbers can start again.
    serial: int
    at: int
    label: str
    agent: str
    summary: str
    # Equal for heartbeats that say the same; None for any other message.
    beat: tuple[str, ...] | None
    message: Json


class Row(NamedTuple):
    newest: Held
    # More than 1 for a run of heartbeats.
    repeats: int


def _beat(message: Json) -> tuple[str, ...] | None:
    if message.get("type") != protocol.STATUS:
        return None
    fields = summaries.fields_of(message)
    said = (str(fields.get(key) or "").strip() for key in ("status", "activity", "message"))
    return (summaries.subject(message), *said)


class BrokerLog:
    def __init__(self, capacity: int) -> None:
        self.held: deque[Held] = deque(maxlen=max(1, min(capacity, 2**31)))
        # Empty: all.
        self.chips: frozenset[str] = frozenset()
        # Newest first.
        self.rows: list[Row] = []
        self._serials = count()
        # The highlight stays on its message as others arrive. None: it stays on the top row.
        self._chosen: int | None = None

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            message = entry.message
            words = (
                summaries.label(message),
                summaries.subject(message),
                summaries.with_errors(message),
            )
            label, agent, summary = (
                one_line(word[:1001].translate(_BLANKS), 1000) for word in words
            )
            at = entry.timestamp_unix_secs
            self.held.append(
                Held(next(self._serials), at, label, agent, summary, _beat(message), message)
            )
        self._arrange()

    def toggle(self, label: str) -> None:
        self.chips ^= {label}
        self._arrange()

    def show_all(self) -> None:
        self.chips = frozenset()
        self._arrange()

    def _arrange(self) -> None:
        # Runs are found first, so that hiding the traffic between two never joins them.
        runs: list[Row] = []
        for held in reversed(self.held):
            if held.beat and runs and runs[-1].newest.beat == held.beat:
                runs[-1] = Row(runs[-1].newest, runs[-1].repeats + 1)
            else:
                runs.append(Row(held, 1))
        self.rows = [row for row in runs if not self.chips or row.newest.label in self.chips]

    @property
    def position(self) -> int:
        """The highlighted row: that of the chosen message, or the nearest older one."""
        if self._chosen is None:
            return 0
        chosen = self._chosen
        older = (i for i, row in enumerate(self.rows) if row.newest.serial - row.repeats < chosen)
        return next(older, max(0, len(self.rows) - 1))

    @property
    def highlighted(self) -> Row | None:
        return self.rows[self.position] if self.rows else None

    def move(self, steps: int) -> None:
        position = max(0, min(self.position + steps, len(self.rows) - 1))
        self._chosen = self.rows[position].newest.serial if position else None
