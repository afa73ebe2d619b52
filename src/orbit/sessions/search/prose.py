"""Read and scan the prompts and replies that the index holds.

A plain scan is exact for any substring in any script, and at some 3% of the transcripts' size the
prose is too small for a full-text index to repay its cost.
"""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import Literal

from orbit.records.kept import reading_order
from orbit.sessions.search.query import Query, Snippet, quote

Message = tuple[Literal["user", "assistant"], str]

_USER = ord("u")


def scan(
    db: sqlite3.Connection,
    query: Query,
    among: Collection[str] | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> dict[str, Snippet]:
    """The first match in each session, or in each of those `among`, by id."""
    found: dict[str, Snippet] = {}
    if among is None:
        rows = db.execute("SELECT session, text FROM prose")
    else:
        rows = db.execute(
            "SELECT session, text FROM json_each(?) CROSS JOIN prose ON session = value",
            (json.dumps(list(among)),),
        )
    for session, data in rows:
        if cancelled():
            break
        if session not in found and query.is_in(data):
            for span in _spans(query, data):
                found[session] = _quote(data, span)
                break
    return found


def matches(
    db: sqlite3.Connection, query: Query, session_id: str, shown: int, counted: int
) -> tuple[list[Snippet], int]:
    """A match from each of a session's first `shown` messages that have one, and the number of
    matches in all, up to `counted`."""
    data = _prose(db, session_id)
    spans = list(islice(_spans(query, data), counted))
    snippets: list[Snippet] = []
    next_message = 0
    for span in spans:
        if span[0] >= next_message and len(snippets) < shown:
            snippets.append(_quote(data, span))
            next_message = _end_of_message(data, span[1])
    return snippets, len(spans)


def messages(db: sqlite3.Connection, session_id: str) -> list[Message]:
    """A session's prompts and replies, in order."""
    marked = _prose(db, session_id).decode(errors="replace").split("\0")[1:]
    return [("user" if text[:1] == "u" else "assistant", text[1:]) for text in marked]


def _prose(db: sqlite3.Connection, session_id: str) -> bytes:
    query = "SELECT path, text FROM prose WHERE session = ? ORDER BY rowid"
    rows = db.execute(query, (session_id,)).fetchall()
    rows.sort(key=lambda row: reading_order(row[0]))
    return b"".join([text for _, text in rows])


def _spans(query: Query, data: bytes) -> Iterator[tuple[int, int]]:
    spans = query.spans(data)
    while span := next(spans, None):
        if data[span[0] - 1]:
            yield span
        else:
            # It starts at the letter that marks the role, which is no part of the message.
            spans = query.spans(data, span[0] + 1)


def _end_of_message(data: bytes, offset: int) -> int:
    end = data.find(0, offset)
    return len(data) if end < 0 else end


def _quote(data: bytes, span: tuple[int, int]) -> Snippet:
    mark = data.rfind(0, 0, span[0])
    place: Literal["prompt", "reply"] = "prompt" if data[mark + 1] == _USER else "reply"
    return quote(place, data, span, mark + 2, _end_of_message(data, span[1]))
