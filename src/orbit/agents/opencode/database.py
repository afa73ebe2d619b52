"""Queries that both the index and the live probe make."""

import sqlite3

_ANCESTRY = """
WITH RECURSIVE line(id, parent_id) AS (
    SELECT id, parent_id FROM session WHERE id = ?
    UNION SELECT session.id, session.parent_id FROM session
    JOIN line ON session.id = line.parent_id)
SELECT id FROM line WHERE parent_id IS NULL
"""


def top_session(db: sqlite3.Connection, session_id: str) -> str | None:
    """The session that a subagent works for, at any depth; a session is its own."""
    row = db.execute(_ANCESTRY, (session_id,)).fetchone()
    return str(row[0]) if row else None
