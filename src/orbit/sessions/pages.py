"""A conversation as a run of small blocks, read and searched in the background.

A reader lays out only the blocks on screen, so neither a long conversation nor one huge message
costs it anything.
"""

from collections.abc import Iterator
from threading import Event, Thread
from typing import Literal, NamedTuple

from orbit.errors import OrbitError
from orbit.sessions.conversation import Entry, Said, Sources, entries
from orbit.sessions.export import full_input, is_brief, speaker
from orbit.sessions.markdown import sections
from orbit.sessions.search.query import Query
from orbit.sessions.toolcalls import Tool

Kind = Literal["user", "agent", "prompt", "markdown", "text", "call", "input", "output"]

BLOCK_CHARS = 4000
# Markdown is slower to lay out, so it is cut finer. A part that cannot be cut to under the limit
# is shown as it was written, as it would hold up the screen.
SECTION_CHARS, MAX_SECTION_CHARS = 1500, 8000


class Heading(NamedTuple):
    """What a folded call shows."""

    name: str
    subject: str
    # Of its output.
    lines: int
    failed: bool


class Block(NamedTuple):
    kind: Kind
    text: str
    # For a call's input or output: the number of the call's own block, which folds them away.
    call: int | None = None
    tool: Heading | None = None
    # A blank line goes above it.
    opens: bool = False


class Pages:
    """`blocks` only grows, so another thread can read it as it does."""

    def __init__(self, sources: Sources) -> None:
        self.blocks: list[Block] = []
        # The numbers of the blocks that name the user, and of those that are calls.
        self.turns: list[int] = []
        self.calls: list[int] = []
        self.problem: str | None = None
        self.complete = Event()
        self._closed = False
        Thread(target=self._read, args=(sources,), name="reader", daemon=True).start()

    def close(self) -> None:
        self._closed = True

    def _read(self, sources: Sources) -> None:
        previous: Entry | None = None
        try:
            for entry in entries(sources):
                if self._closed:
                    break
                self._add(entry, previous, sources.agent)
                previous = entry
        except OrbitError as error:
            self.problem = str(error)
        finally:
            self.complete.set()

    def _add(self, entry: Entry, previous: Entry | None, agent: str) -> None:
        blocks, name = self.blocks, speaker(entry, agent)
        by_user = isinstance(entry, Said) and entry.role == "user"
        continues = previous is not None and speaker(previous, agent) == name and not by_user
        if not continues:
            blocks.append(Block("user" if by_user else "agent", name, opens=bool(blocks)))
            if by_user:
                self.turns.append(len(blocks) - 1)
        if isinstance(entry, Tool):
            call, opens = len(blocks), continues and isinstance(previous, Said)
            lines = entry.output.strip("\n").count("\n") + 1 if entry.output else 0
            heading = Heading(entry.name, entry.subject, lines, entry.failed)
            blocks.append(Block("call", entry.subject * is_brief(entry), None, heading, opens))
            blocks += (Block("input", text, call) for text in _pieces(full_input(entry)))
            blocks += (Block("output", text, call) for text in _pieces(entry.output or ""))
            self.calls.append(call)
        elif by_user:
            blocks += (Block("prompt", text) for text in _pieces(entry.text))
        else:
            blocks += _reply(entry.text, continues)


def _reply(text: str, opens: bool) -> Iterator[Block]:
    parts = sections(text, SECTION_CHARS) if len(text) > SECTION_CHARS else [(text, False)]
    for part, spaced in parts:
        opens |= spaced
        is_short = len(part) <= MAX_SECTION_CHARS
        for piece in [part] if is_short else _pieces(part):
            yield Block("markdown" if is_short else "text", piece, opens=opens)
            opens = False


def _pieces(text: str) -> Iterator[str]:
    """Cut at a line break if there is one, or else at a space."""
    text, start = text.strip("\n"), 0
    while len(text) - start > BLOCK_CHARS:
        low, high = start + BLOCK_CHARS // 4, start + BLOCK_CHARS
        cut = text.rfind("\n", low, high)
        cut = cut if cut > 0 else text.rfind(" ", low, high)
        yield text[start : cut if cut > 0 else high]
        start = cut + 1 if cut > 0 else high
    if text[start:]:
        yield text[start:]


class Matches:
    """A query's matches in some pages: for each, the number of its block. It too only grows."""

    def __init__(self, pages: Pages, query: Query, tools: bool) -> None:
        self.query, self.tools = query, tools
        self.blocks: list[int] = []
        self.complete = False
        self._closed = False
        Thread(target=self._find, args=(pages,), name="matches", daemon=True).start()

    def close(self) -> None:
        self._closed = True

    def covers(self, block: Block) -> bool:
        is_traffic = block.kind in ("call", "input", "output")
        return self.tools if is_traffic else block.kind not in ("user", "agent")

    def _find(self, pages: Pages) -> None:
        number = 0
        while not self._closed:
            was_complete = pages.complete.is_set()
            if number < len(pages.blocks):
                if self.covers(block := pages.blocks[number]):
                    self.blocks += [number] * self.query.count(block.text)
                number += 1
            elif was_complete:
                break
            else:
                pages.complete.wait(0.02)
        self.complete = True
