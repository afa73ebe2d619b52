"""A whole conversation, read from its transcripts: prompts, replies and tool calls in order."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from orbit.agents.contract.conversation import ToolCall, ToolResult, conversation
from orbit.agents.contract.transcript import Message, reader
from orbit.agents.lines import read_lines
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.records.kept import reading_order
from orbit.sessions.index.merging import Ledger
from orbit.sessions.search.prose import messages
from orbit.sessions.toolcalls import Tool, cannot_read, has_tool_traffic, tool_of

# A call waits for its result while no more than this many entries follow it.
MAX_HELD = 64


class Said(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


Entry = Said | Tool


class Sources(NamedTuple):
    """What to read. Finding it needs the index; reading it does not."""

    agent: str
    paths: tuple[str, ...]
    # For an agent whose files are not read line by line.
    prose: tuple[Said, ...] = ()


def sources_of(db: sqlite3.Connection, session: Session) -> Sources:
    if session.host:
        raise OrbitError(f"that session is on {session.host}; read it there with `orbit show`")
    pieces = Ledger(db).pieces(session.id)
    paths = sorted((p.path for p in pieces if p.part.kind == "conversation"), key=reading_order)
    if all(has_tool_traffic(session.agent, path) for path in paths):
        return Sources(session.agent, tuple(paths))
    return Sources(session.agent, (), tuple(Said(*said) for said in messages(db, session.id)))


def entries(sources: Sources) -> Iterator[Entry]:
    """Read lazily, so that the start of a long conversation comes at once."""
    yield from sources.prose
    for path, limit in [*_ancestry(sources), *((path, None) for path in sources.paths)]:
        try:
            yield from _paired(_events(sources.agent, path, limit))
        except (OSError, ValueError) as error:
            raise OrbitError(cannot_read(path, error)) from None


def _ancestry(sources: Sources) -> list[tuple[str, int | None]]:
    """The parts of other sessions' files that a fork starts from, oldest first."""
    chain: dict[str, int | None] = {}
    path = sources.paths[0] if sources.paths else None
    while path and (earlier := conversation(sources.agent).inherited(path)):
        path, limit = earlier
        if path in chain or path in sources.paths:
            break
        chain[path] = limit
    return list(chain.items())[::-1]


def _events(agent: str, path: str, limit: int | None) -> Iterator[Said | ToolCall | ToolResult]:
    # The index's own reader says what was said, so that the two cannot disagree.
    transcript, tool_events = reader(agent).begin(path), conversation(agent).tool_events
    assert transcript is not None

    def said_in(lines: list[bytes]) -> list[Said]:
        said: list[Message] = []
        transcript.feed(lines, said)
        return [Said(*message) for message in said]

    offset = 0
    for lines in read_lines(path):
        run: list[bytes] = []
        for line in lines:
            offset += len(line)
            if limit is not None and offset > limit:
                yield from said_in(run)
                return
            run.append(line)
            if events := tool_events(line):
                yield from said_in(run)
                yield from (event for event in events if not event.delegated)
                run = []
        yield from said_in(run)


def _paired(events: Iterable[Said | ToolCall | ToolResult]) -> Iterator[Entry]:
    """Join each result to its call. Calls made together are answered in any order."""
    held: list[Entry] = []
    # By a call's id, the call and its place in `held`.
    waiting: dict[str, tuple[Tool, int]] = {}
    for event in events:
        if isinstance(event, Said):
            held.append(event)
        elif isinstance(event, ToolCall):
            if event.id and event.id in waiting:
                continue
            held.append(tool := tool_of(event))
            if event.id:
                waiting[event.id] = tool, len(held) - 1
        elif event.id in waiting:
            tool, place = waiting.pop(event.id)
            held[place] = tool._replace(output=event.text, failed=event.failed)
        else:
            held.append(Tool("result", "of an earlier call", (), event.text, event.failed))
        if not waiting or len(held) > MAX_HELD:
            yield from held
            held, waiting = [], {}
    yield from held
