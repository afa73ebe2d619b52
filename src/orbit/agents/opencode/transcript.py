"""Read one session out of OpenCode's database."""

import os
import re
import sqlite3
from datetime import UTC, datetime

from orbit.agents.calls import patched_files
from orbit.agents.contract.transcript import Message, OpenCall, Part, Response, Transcript
from orbit.agents.databases import read_only
from orbit.agents.opencode.database import top_session
from orbit.agents.opencode.records import Piece, Turn, decode_piece, decode_subject, decode_turn
from orbit.model import Reason

_UNTITLED = re.compile(r"(New|Child) session - \d{4}-")
_ASKING: dict[str, Reason] = {"question": "question", "plan_exit": "plan"}
_EDITING = ("edit", "write", "apply_patch")
# Either ends the turn, unless the user gave feedback with it.
_REFUSALS = (
    "The user rejected permission to use this specific tool call.",
    "The user dismissed this question",
)


def begin(path: str) -> None:
    return None


def read_whole(path: str) -> list[tuple[Part, list[Message]]]:
    database, _, session_id = path.rpartition("#")
    said: list[Message] = []
    with read_only(database) as db:
        # One view of all three tables.
        db.execute("BEGIN")
        query = "SELECT title, directory, time_created FROM session WHERE id = ?"
        row = db.execute(query, (session_id,)).fetchone()
        if row is None or (top := top_session(db, session_id)) is None:
            return []
        title, cwd, created = str(row[0]), str(row[1]), int(row[2])
        session = Transcript(top, "conversation" if top == session_id else "subagent", cwd=cwd)
        session.title = "" if _UNTITLED.match(title) else title
        for message_id, turn, pieces in _turns(db, session_id):
            _take(session, turn, pieces, said)
            # A fork begins with copies of its parent's messages, under new ids.
            if turn.role == "assistant" and turn.time.created >= created:
                _count(session, message_id, turn)
    # A response gets its counts only once its tools have run.
    session.metered = bool(session.responses) or session.ending != "open"
    session.modified = session.modified or _iso(created)
    return [(session, said)]


def _turns(db: sqlite3.Connection, session_id: str) -> list[tuple[str, Turn, list[Piece]]]:
    pieces: dict[str, list[Piece]] = {}
    query = "SELECT message_id, CAST(data AS BLOB) FROM part WHERE session_id = ? ORDER BY id"
    for message_id, data in db.execute(query, (session_id,)):
        if piece := decode_piece(data):
            pieces.setdefault(message_id, []).append(piece)
    query = (
        "SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
    )
    return [
        (message_id, turn, pieces.get(message_id, []))
        for message_id, data in db.execute(query, (session_id,))
        if (turn := decode_turn(data))
    ]


def _take(session: Transcript, turn: Turn, pieces: list[Piece], said: list[Message]) -> None:
    session.modified = max(session.modified, _iso(turn.time.completed or turn.time.created))
    text = "\n".join(piece.text for piece in pieces if piece.type == "text" and not piece.synthetic)
    if not turn.is_compaction:
        session.say("user" if turn.role == "user" else "assistant", text, said)
    session.ending = "open"
    if turn.role == "user":
        return
    session.model = turn.model_id or session.model
    session.calls.clear()
    tools = [piece for piece in pieces if piece.type == "tool"]
    for number, piece in enumerate(tools):
        _call(session, str(number), piece)
    if turn.error and turn.error.name != "MessageAbortedError":
        session.end("failed", turn.error.data.message or turn.error.name)
    elif turn.error or any(piece.state.error in _REFUSALS for piece in tools):
        session.end("interrupted")
    elif turn.time.completed and not (tools and turn.finish) and turn.finish != "tool-calls":
        session.end("finished")


def _call(session: Transcript, key: str, piece: Piece) -> None:
    at, arguments = _iso(piece.state.time.start), bytes(piece.state.input)
    if piece.state.status == "running":
        gated = not piece.state.metadata
        session.calls[key] = OpenCall(at, piece.tool, arguments, _ASKING.get(piece.tool), gated)
    if piece.tool in _EDITING and (subject := decode_subject(arguments)):
        for file in filter(None, (subject.file_path, *patched_files(subject.patch_text))):
            session.edits[os.path.join(session.cwd, file)] = at


def _count(session: Transcript, key: str, turn: Turn) -> None:
    tokens, cache = turn.tokens, turn.tokens.cache
    sent = max(0, tokens.input) + cache.read + cache.write
    received = max(0, tokens.output) + tokens.reasoning
    if sent or received:
        at = _iso(turn.time.created)
        session.responses[key] = Response(
            at, turn.model_id, sent, received, cache.read, cache.write
        )
        session.context_tokens = sent + received


def _iso(milliseconds: int) -> str:
    moment = datetime.fromtimestamp(milliseconds / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
