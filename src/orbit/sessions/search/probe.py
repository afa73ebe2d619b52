"""Rule out raw JSON that cannot hold a query, which spares decoding nearly all of a store."""

import json
from collections.abc import Callable
from itertools import groupby
from unicodedata import is_normalized

import stringzilla

from orbit.sessions.search.query import Query

MAX_WORDS = 4
# ß and the ligatures fold to plain letters, which their escapes do not.
_ESCAPED_LETTERS = (b"\\u00df", b"\\u00DF", b"\\ufb0", b"\\uFB0")


class Probe:
    """Looks for the longest parts of a query that JSON would hold as they are."""

    def __init__(self, query: Query) -> None:
        self._words = _longest_runs(query.text, _is_literal)
        # Words with letters that can be stored in parts. A Korean query has no others.
        whole = _longest_runs(query.text, str.isalnum)
        self._composed = [word for word in whole if not is_normalized("NFD", word.decode())]
        # A writer that escapes any character beyond ASCII escapes them all, so one stands for all.
        wide = next((c for word in self._words for c in word.decode() if not c.isascii()), "")
        digits = {json.dumps(case)[3:5] for case in (wide, wide.upper(), wide.lower()) if case}
        starts = {f"\\u{form}".encode() for pair in digits for form in (pair, pair.upper())}
        self._escapes = (*starts, *_ESCAPED_LETTERS)

    def may_be_in(self, data: bytes | memoryview) -> bool:
        return self._has_words(data) and (
            _holds(data, self._composed)
            or stringzilla.contains(data, b"\\u")
            or stringzilla.utf8_find_denormalized(data, "NFC") is not None
        )

    def _has_words(self, data: bytes | memoryview) -> bool:
        if _holds(data, self._words):
            return True
        escapes = self._escapes if stringzilla.contains(data, b"\\u") else ()
        return any(stringzilla.contains(data, escape) for escape in escapes)


def _holds(data: bytes | memoryview, words: list[bytes]) -> bool:
    return all(stringzilla.utf8_uncased_search(data, word) >= 0 for word in words)


def _longest_runs(text: str, belongs: Callable[[str], bool]) -> list[bytes]:
    runs = {"".join(run).encode() for kept, run in groupby(text, belongs) if kept}
    return sorted(runs, key=len, reverse=True)[:MAX_WORDS]


def _is_literal(character: str) -> bool:
    """Punctuation may be escaped, and an accented letter stored in two parts."""
    return (character.isalnum() or character == "_") and is_normalized("NFD", character)
