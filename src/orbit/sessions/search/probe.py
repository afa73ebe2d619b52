"""Rule out raw JSON that cannot hold a query, which spares decoding nearly all of a store."""

import json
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
        runs = ("".join(run) for literal, run in groupby(query.text, _is_literal) if literal)
        self._words = sorted({run.encode() for run in runs}, key=len, reverse=True)[:MAX_WORDS]
        # A writer that escapes any character beyond ASCII escapes them all, so one stands for all.
        wide = next((c for word in self._words for c in word.decode() if not c.isascii()), "")
        digits = {json.dumps(case)[3:5] for case in (wide, wide.upper(), wide.lower()) if case}
        starts = {f"\\u{form}".encode() for pair in digits for form in (pair, pair.upper())}
        self._escapes = (*starts, *_ESCAPED_LETTERS)

    def may_be_in(self, data: bytes | memoryview) -> bool:
        if all(stringzilla.utf8_uncased_search(data, word) >= 0 for word in self._words):
            return True
        escapes = self._escapes if stringzilla.contains(data, b"\\u") else ()
        return any(stringzilla.contains(data, escape) for escape in escapes)


def _is_literal(character: str) -> bool:
    """Punctuation may be escaped, and an accented letter stored in two parts."""
    return (character.isalnum() or character == "_") and is_normalized("NFD", character)
