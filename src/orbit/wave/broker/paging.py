"""Read the log or an inbox in pieces of a bounded size."""

import json
from collections.abc import Container
from itertools import chain
from typing import NamedTuple

from orbit.records.journals import Journal
from orbit.records.rosters import Json

MAX_ENTRIES = 500
MAX_BYTES = 256 * 1024


class Page(NamedTuple):
    entries: list[Json]
    # The cursor for the next read.
    last_seq: int
    # It is full, and the next read has more.
    more: bool

    @property
    def messages(self) -> list[Json]:
        return [entry["message"] for entry in self.entries]

    @property
    def cursor(self) -> Json:
        return {"last_seq": self.last_seq} | ({"more": True} if self.more else {})


def read_page(
    journal: Journal, since: int, inbox: str | None = None, kinds: Container[str] | None = None
) -> Page:
    """What follows `since`. A message is never cut: one that is over the limit comes alone."""
    entries: list[Json] = []
    size = 0
    for entry in chain.from_iterable(journal.pages(since, inbox)):
        wire = entry.wire.encode()
        parsed = json.loads(wire)
        if kinds is None or parsed["message"]["type"] in kinds:
            size += len(wire)
            if entries and (size > MAX_BYTES or len(entries) == MAX_ENTRIES):
                return Page(entries, since, more=True)
            entries.append(parsed)
        since = entry.seq
    return Page(entries, since, more=False)
