"""Search commands and tool output. They are most of a store, so they are read and not indexed."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from orbit.agents.contract.conversation import ToolCall, ToolResult, conversation
from orbit.agents.jsonl import read_lines
from orbit.model import Session
from orbit.sessions.conversation import has_tool_traffic, tool_of
from orbit.sessions.search.query import Query, Snippet


class File(NamedTuple):
    session: Session
    path: str
    size: int


class Step(NamedTuple):
    """The outcome for one file."""

    # The share of all the bytes that is done.
    progress: float
    session_id: str
    snippet: Snippet | None = None
    problem: str | None = None


def files_of(db: sqlite3.Connection, sessions: Iterable[Session]) -> list[File]:
    """Their transcripts, subagents' included, in the order of `sessions`."""
    by_session: dict[str, list[tuple[str, int]]] = {}
    for session, *file in db.execute(
        "SELECT session, path, size FROM parts JOIN files USING (path)"
    ):
        by_session.setdefault(session, []).append((file[0], file[1]))
    return [
        File(session, path, size)
        for session in sessions
        for path, size in sorted(by_session.get(session.key, ()))
        if has_tool_traffic(session.agent, path)
    ]


def scan_tools(
    files: list[File], query: Query, cancelled: Callable[[], bool] = lambda: False
) -> Iterator[Step]:
    """A step for each file, with the first match in each session."""
    # However a line's JSON is escaped, it holds the query's plain words as they are.
    word = max(re.findall(r"[A-Za-z0-9_]+", query.text), key=len, default=None)
    probe = Query(word) if word else None
    total, done = sum(file.size for file in files) or 1, 0
    found: set[str] = set()
    for session, path, size in files:
        if cancelled():
            return
        done += size
        step = Step(done / total, session.id)
        if session.id not in found:
            try:
                snippet = _first_match(session.agent, path, query, probe, cancelled)
            except FileNotFoundError:
                pass
            except (OSError, ValueError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                step = step._replace(problem=f"cannot read {path}: {cause}")
            else:
                step = step._replace(snippet=snippet)
        if step.snippet:
            found.add(session.id)
        yield step


def _first_match(
    agent: str, path: str, query: Query, probe: Query | None, cancelled: Callable[[], bool]
) -> Snippet | None:
    tool_events = conversation(agent).tool_events
    for lines in read_lines(path):
        if cancelled():
            break
        if probe and not probe.may_be_in(b"".join(lines)):
            continue
        for line in filter(probe.may_be_in, lines) if probe else lines:
            for event in tool_events(line):
                if snippet := _match(event, query):
                    return snippet
    return None


def _match(event: ToolCall | ToolResult, query: Query) -> Snippet | None:
    if isinstance(event, ToolResult):
        return query.snippet("tool output", event.text)
    tool = tool_of(event)
    values = (value for _, value in tool.arguments)
    return query.snippet("tool call", "\n".join([tool.subject, *values]))
