"""Merge the parts that files give into one row for each session."""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

import msgspec

from orbit import paths
from orbit.agents.calls import describe
from orbit.agents.contract.transcript import SHOWN_CHARS, Part, Response
from orbit.sessions.index.details import Call, Details

P = TypeVar("P", bound=Part)

# SQLite holds no more, and no real count comes near it.
MAX_TOKENS = 2**63 - 1
MAX_EDITS = 500


class Piece(NamedTuple):
    agent: str
    path: str
    part: Part


def unpack(data: bytes, kind: type[P]) -> P:
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except (ValueError, TypeError, msgspec.MsgspecError) as error:
        raise sqlite3.DatabaseError(f"a stored part is damaged: {error}") from None


def moment(text: str) -> float:
    """An ISO 8601 time in seconds since the epoch; 0 if it is not one."""
    try:
        parsed = datetime.fromisoformat(text)
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return 0


class Ledger:
    """Sessions' parts, each unpacked once, and which responses count for which session."""

    def __init__(self, db: sqlite3.Connection, fresh: Mapping[str, Part] | None = None) -> None:
        self._db = db
        # Parts that the caller already holds, by path.
        self._fresh = fresh or {}
        self._pieces: dict[str, list[Piece]] = {}
        self._relatives: dict[str, set[str]] = {}

    def pieces(self, session: str) -> list[Piece]:
        if session not in self._pieces:
            rows = self._db.execute(
                "SELECT agent, path, data FROM parts WHERE session = ?", (session,)
            )
            found = [
                Piece(agent, path, self._fresh.get(path) or unpack(data, Part))
                for agent, path, data in rows
            ]
            found.sort(key=lambda piece: (piece.part.modified, piece.path))
            self._pieces[session] = found
        return self._pieces[session]

    def relatives(self, session: str) -> set[str]:
        """The sessions that may hold copies of this one's responses."""
        if session not in self._relatives:
            marks = {session} | {piece.part.kin for piece in self.pieces(session) if piece.part.kin}
            query = "SELECT session FROM parts WHERE kin = ?"
            found = {row[0] for mark in marks for row in self._db.execute(query, (mark,))}
            self._relatives[session] = found - {session}
        return self._relatives[session]

    def own_responses(self, session: str) -> dict[str, Response]:
        """Each response once, subagents' included, less those inherited from another session."""
        responses = self._responses(session)
        parents = {piece.part.kin for piece in self.pieces(session) if piece.part.kin} - {session}
        # Of two unmarked copies, the original is taken to be the one that went on first.
        elders = {
            other
            for other in (self.relatives(session) if parents else ())
            if self._history(other) < self._history(session)
            and session not in {piece.part.kin for piece in self.pieces(other)}
        }
        for elder in parents | elders:
            for key in self._responses(elder).keys() & responses.keys():
                del responses[key]
        return responses

    def _responses(self, session: str) -> dict[str, Response]:
        responses: dict[str, Response] = {}
        for piece in self.pieces(session):
            responses |= piece.part.responses
        return responses

    def _history(self, session: str) -> tuple[list[str], str]:
        own = [piece.part for piece in self.pieces(session) if piece.part.kind == "conversation"]
        return [response.at for part in own for response in part.responses.values()], session


def merge(db: sqlite3.Connection, sessions: Iterable[str], fresh: Mapping[str, Part]) -> None:
    """Rewrite these sessions' rows, and those whose token counts depend on them."""
    ledger = Ledger(db, fresh)
    scratch = {paths.scratch(), os.path.realpath(paths.scratch())}
    for session in {other for one in sessions for other in (one, *ledger.relatives(one))}:
        if ledger.pieces(session):
            _write(db, session, ledger, scratch)
        else:
            db.execute("DELETE FROM sessions WHERE id = ?", (session,))
            db.execute("DELETE FROM details WHERE id = ?", (session,))


def _write(db: sqlite3.Connection, session: str, ledger: Ledger, scratch: set[str]) -> None:
    pieces = ledger.pieces(session)
    parts = [piece.part for piece in pieces]
    files = [piece for piece in pieces if piece.part.kind == "conversation"]
    conversations = [piece.part for piece in files]
    # Best first: a note outranks a conversation, and a newer file an older one.
    sources = [part for part in parts if part.kind == "note"] + conversations[::-1]
    first_prompt = _first(part.first_prompt for part in conversations)
    cwd = _first(part.cwd for part in sources) or ""
    path = files[-1].path if files else ""
    row = (
        bool(files) and cwd not in scratch,
        (files or pieces)[-1].agent,
        session,
        (_first(part.title for part in sources) or first_prompt or "")[:SHOWN_CHARS],
        cwd,
        _first(part.branch for part in sources) or "",
        _first(part.model for part in sources) or "",
        sum(part.messages for part in conversations),
        _tokens(parts, ledger.own_responses(session)),
        max(moment(part.modified) for part in parts) or _mtime(db, path),
        _first(part.last_prompt for part in sources),
        path,
    )
    db.execute("REPLACE INTO sessions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    if cwd in scratch:
        # An agent that cannot be told to keep no record would keep others' text in the index.
        db.execute("DELETE FROM prose WHERE session = ?", (session,))
    details = _details(parts, conversations[::-1])
    db.execute("REPLACE INTO details VALUES (?, ?)", (session, msgspec.json.encode(details)))


def _encodable(text: str) -> str:
    """JSON inside JSON can hold half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def _first(values: Iterable[str | None]) -> str | None:
    return next(filter(None, values), None)


def _mtime(db: sqlite3.Connection, path: str) -> float:
    row = db.execute("SELECT mtime / 1e9 FROM files WHERE path = ?", (path,)).fetchone()
    return row[0] if row else 0


def _tokens(parts: list[Part], responses: dict[str, Response]) -> int | None:
    least = max(part.least_tokens for part in parts)
    if least or any(part.metered for part in parts) or not any(part.messages for part in parts):
        counted = sum([response.input + response.output for response in responses.values()])
        return min(max(least, counted), MAX_TOKENS)
    return None


def _details(parts: list[Part], newest_first: list[Part]) -> Details:
    current = newest_first[0] if newest_first else Part()
    subagents = [part for part in parts if part.kind == "subagent"]
    active = sorted([current, *subagents], key=lambda part: part.modified, reverse=True)
    edits = sorted((at, file) for part in parts for file, at in part.edits.items() if file)
    return Details(
        ending=current.ending,
        error=current.error if current.ending == "failed" else "",
        at=moment(current.modified),
        subagent_at=max((moment(p.modified) for p in subagents if p.ending == "open"), default=0),
        calls=tuple(
            Call(
                moment(call.at),
                _encodable(describe(call.name, call.arguments)[:SHOWN_CHARS]),
                call.asks,
                call.gated,
            )
            for part in active
            for call in part.calls.values()
        ),
        last_reply=_first(part.last_reply for part in newest_first),
        context_tokens=current.context_tokens,
        context_window=current.context_window,
        quota=tuple(sorted(current.quota.items())),
        edits=tuple((file, at) for at, file in edits[-MAX_EDITS:]),
    )
