"""What it means for text to match, and how a match is quoted."""

from collections.abc import Iterator
from typing import Literal, NamedTuple
from unicodedata import normalize

import stringzilla

from orbit.errors import UsageError
from orbit.text import plain

Place = Literal["prompt", "reply", "tool call", "tool output"]

MAX_QUERY_CHARS = 1000
# Characters quoted on each side of a match.
BEFORE, AFTER = 40, 100


class Snippet(NamedTuple):
    """A match in its context: one line, safe to show."""

    place: Place
    before: str
    match: str
    after: str

    @property
    def text(self) -> str:
        return self.before + self.match + self.after


class Query:
    """A substring, compared under full Unicode case folding and in composed form."""

    def __init__(self, text: str) -> None:
        if not text.strip():
            raise UsageError("the query is empty; give some text to look for")
        if len(text) > MAX_QUERY_CHARS:
            raise UsageError(f"a query is limited to {MAX_QUERY_CHARS:,} characters; shorten it")
        if "\0" in text or text.encode(errors="replace").decode() != text:
            raise UsageError("the query is not text; it must be UTF-8 with no NUL")
        self.text = normalize("NFC", text)
        self._needle = self.text.encode()

    def spans(self, data: bytes, offset: int = 0) -> Iterator[tuple[int, int]]:
        """Where it matches, from `offset` on, in UTF-8 that is already composed."""
        haystack = stringzilla.Str(data)
        for match in stringzilla.utf8_uncased_matches(haystack[offset:], self._needle):
            start = match.offset_within(haystack)
            yield start, start + match.nbytes

    def is_in(self, data: bytes) -> bool:
        """Quicker than `spans` where there is no match, as is most often so."""
        return bool(stringzilla.utf8_uncased_search(data, self._needle) >= 0)

    def narrows(self, other: "Query") -> bool:
        """Whether it can match only where `other` does."""
        return other.text.casefold() in self.text.casefold()

    def count(self, text: str) -> int:
        return sum(1 for _ in self.spans(composed(text)))

    def snippet(self, place: Place, text: str) -> Snippet | None:
        """The first match in `text`."""
        data = composed(text)
        return next((quote(place, data, span, 0, len(data)) for span in self.spans(data)), None)


def composed(text: str) -> bytes:
    return normalize("NFC", text).encode(errors="replace")


def quote(place: Place, data: bytes, span: tuple[int, int], low: int, high: int) -> Snippet:
    """Quote `span`, taking its context from between `low` and `high`."""
    start, end = span
    # A character takes up to four bytes, and one that is cut in half is dropped.
    first, last = max(low, start - 4 * BEFORE), min(high, end + 4 * AFTER)
    before = _flat(data[first:start]).lstrip()
    after = _flat(data[end:last]).rstrip()
    if first > low or len(before) > BEFORE:
        before = before[-BEFORE:]
        before = "…" + before[before.find(" ", 0, BEFORE // 3) + 1 :]
    if last < high or len(after) > AFTER:
        after = after[:AFTER].rstrip() + "…"
    return Snippet(place, before, _flat(data[start:end]), after)


def _flat(data: bytes) -> str:
    """One plain line, with a space kept at either end if there was one."""
    return plain(" ".join(f".{data.decode(errors='ignore')}.".split())[1:-1])
