"""What the index holds about a session beyond its row. It is fetched one session at a time."""

import json
import sqlite3
from typing import NamedTuple

from orbit.model import Ending, Reason


class Call(NamedTuple):
    """A tool call with no result yet."""

    at: float
    # The exact command or question.
    text: str
    asks: Reason | None
    gated: bool


class Details(NamedTuple):
    ending: Ending = "none"
    error: str = ""
    # When the conversation last moved, and when a subagent that is still at work last did.
    at: float = 0
    subagent_at: float = 0
    # From whichever of the conversation and its subagents moved last.
    calls: tuple[Call, ...] = ()
    last_reply: str | None = None
    context_tokens: int | None = None
    context_window: int | None = None
    # A limit's window in minutes, and the percentage of it that is used.
    quota: tuple[tuple[int, float], ...] = ()
    # A file that it asked to edit, and when, in ISO 8601. Oldest first.
    edits: tuple[tuple[str, str], ...] = ()


def details_of(db: sqlite3.Connection, session_id: str) -> Details:
    row = db.execute("SELECT json FROM details WHERE id = ?", (session_id,)).fetchone()
    if row is None:
        return Details()
    try:
        details = Details(*json.loads(row[0]))
        return details._replace(calls=tuple(Call(*call) for call in details.calls))
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError(f"stored details are damaged: {error}") from None
