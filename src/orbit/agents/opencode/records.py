"""The JSON in OpenCode's `message` and `part` tables, as far as orbit reads it."""

from typing import Annotated

from msgspec import Meta, Raw, Struct, field

from orbit.agents.jsonl import Count, decoder

Milliseconds = Annotated[int, Meta(ge=0, le=10**14)]
# OpenCode finds these by subtraction, and with some providers the result is below zero.
Remainder = Annotated[int, Meta(ge=-(10**12), le=10**12)]


class Times(Struct, gc=False):
    created: Milliseconds = 0
    completed: Milliseconds = 0
    start: Milliseconds = 0


class Cache(Struct, gc=False):
    read: Count = 0
    write: Count = 0


class Tokens(Struct, gc=False):
    """No two of these overlap."""

    input: Remainder = 0
    output: Remainder = 0
    reasoning: Count = 0
    cache: Cache = field(default_factory=Cache)


class Cause(Struct, gc=False):
    message: str = ""


class Failure(Struct, gc=False):
    name: str = ""
    data: Cause = field(default_factory=Cause)


class Turn(Struct, gc=False):
    """A prompt, or one model response."""

    role: str
    time: Times
    model_id: str = field(default="", name="modelID")
    tokens: Tokens = field(default_factory=Tokens)
    finish: str = ""
    # True for a response that compacts the conversation. A prompt has the turn's diffs here.
    summary: Raw = Raw()
    error: Failure | None = None

    @property
    def is_compaction(self) -> bool:
        return bytes(self.summary) == b"true"


class ToolState(Struct, gc=False):
    status: str = ""
    input: Raw = Raw(b"{}")
    error: str = ""
    # Written once the tool is at work, and so not while it waits for approval.
    metadata: Raw = Raw(b"")
    time: Times = field(default_factory=Times)


class Piece(Struct, gc=False):
    type: str
    text: str = ""
    # Added by OpenCode, such as the content of an attached file.
    synthetic: bool = False
    tool: str = ""
    state: ToolState = field(default_factory=ToolState)


class Subject(Struct, gc=False):
    file_path: str = field(default="", name="filePath")
    patch_text: str = field(default="", name="patchText")


decode_turn = decoder(Turn)
decode_piece = decoder(Piece)
decode_subject = decoder(Subject)
