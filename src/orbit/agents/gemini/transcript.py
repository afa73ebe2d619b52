"""Fold Gemini CLI's chat records into sessions.

Each time that a message gains something, a new line repeats its id and replaces it. Rewinds are not
applied: what was said stays searchable, and its tokens were spent.
"""

import os
from collections.abc import Iterable, Iterator

from msgspec import Raw, Struct, field

from orbit.agents.contract.transcript import Message, OpenCall, Part, Response, Transcript
from orbit.agents.gemini.store import directory_of, id_without_header
from orbit.agents.jsonl import Count, decoder
from orbit.agents.lines import MAX_LINE_BYTES
from orbit.files import open_regular
from orbit.model import Reason

# What Gemini CLI tells the model in the user's name. None of these starts a turn.
_NOT_PROMPTS = (
    "<session_context>",
    "<hook_context>",
    "I ran the following shell command:\n```sh\n",
    "User has manually exited Plan Mode. Switching to ",
    "- **Workspace Directories:**\n",
    "Here is the user's editor context as a JSON object.",
    "Here is a summary of changes in the user's editor context,",
)
# It sends this to make a turn go on.
_NUDGE = "[System: You "
_ASKING: dict[str, Reason] = {"ask_user": "question", "exit_plan_mode": "plan"}
_EDITING = ("write_file", "replace")
_GATED = ("run_shell_command", *_EDITING)
_OVER = ("success", "error", "cancelled")


class _Text(Struct, gc=False):
    text: str = ""
    thought: bool = False


class _Tokens(Struct, gc=False):
    """`cached` is part of `input`. The others do not overlap."""

    input: Count = 0
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0


class _Call(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Raw = Raw(b"{}")
    status: str = ""
    timestamp: str = ""


class _Subject(Struct, gc=False):
    file_path: str


class _Record(Struct, gc=False, rename="camel"):
    """A header, a message, or a change to the header. Older versions wrote one, with `messages`."""

    session_id: str = ""
    start_time: str = ""
    summary: str = ""
    messages: "list[_Record]" = []
    change: "_Record | None" = field(default=None, name="$set")
    id: str = ""
    type: str = ""
    timestamp: str = ""
    content: str | _Text | list[_Text | str] = ""
    # A prompt as it was typed, where `content` has had files added to it.
    display_content: str | _Text | list[_Text | str] = ""
    model: str = ""
    tokens: _Tokens | None = None
    tool_calls: list[_Call] = []

    @property
    def text(self) -> str:
        content = self.display_content or self.content
        parts = content if isinstance(content, list) else [content]
        return "".join(p if isinstance(p, str) else "" if p.thought else p.text for p in parts)

    @property
    def is_in_users_turn(self) -> bool:
        """A prompt, a nudge or the results of tools."""
        return self.type == "user" and not self.text.lstrip().startswith(_NOT_PROMPTS)

    @property
    def is_made_up(self) -> bool:
        """A reply that Gemini CLI itself put in the history."""
        return self.type == "gemini" and not self.model and isinstance(self.content, list)


_decode = decoder(_Record)
_decode_subject = decoder(_Subject)


class Chat(Transcript):
    told: set[str] = field(default_factory=set)
    path: str = ""
    # See `_less_copies`.
    reopened: bool = False
    held: bytes = b""
    copying: bool = False

    def feed(self, lines: Iterable[bytes], said: list[Message]) -> None:
        for line in lines:
            for record in self._less_copies(line):
                self.take(record.change or record, said)
        if self.messages and not self.session:
            self.session = id_without_header(self.path)
        if self.kind == "subagent":
            # Its last record is a tool call, not an ending. Its parent's call spans its work.
            self.ending = "none"

    def _less_copies(self, line: bytes) -> Iterator[_Record]:
        """Compression sets the session's id again. Up to the next change, it then writes its
        summary as a prompt, a made-up reply, and the latest messages under new ids.

        Resuming also sets the id, so the prompt after that waits for the line that follows it.
        """
        if (record := _decode(line)) is None:
            return
        held, self.held = self.held, b""
        if held and record.is_made_up:
            self.copying = True
        elif held and (prompt := _decode(held)):
            yield prompt
        if not record.id:
            self.reopened, self.copying = bool(record.change and record.change.session_id), False
        if self.reopened and record.is_in_users_turn:
            self.reopened, self.held = False, bytes(line)
        elif not self.copying:
            yield record

    def take(self, record: _Record, said: list[Message]) -> None:
        self.session = self.session or record.session_id
        self.modified = self.modified or record.start_time
        self.title = record.summary or self.title
        for message in record.messages:
            if message.id not in self.told:
                self._message(message, said)
        if record.id:
            self._message(record, said)

    def _message(self, record: _Record, said: list[Message]) -> None:
        text, is_new = record.text, record.id not in self.told
        if record.is_in_users_turn:
            # One with no text carries the results of tools, even of those that were cancelled.
            if is_new and (text or self.ending != "interrupted"):
                self.ending = "open"
            if is_new and not text.startswith(_NUDGE):
                self.say("user", text, said)
        elif record.type == "gemini":
            if is_new and not record.is_made_up:
                self.say("assistant", text, said)
            self._reply(record, text)
        elif record.type == "error" and self.ending == "open":
            self.end("failed", text)
        elif record.type == "info" and text == "Request cancelled.":
            self.end("interrupted")
        else:
            return
        if text:
            self.told.add(record.id)
        # A session that never got a prompt makes no row.
        self.kind = "conversation" if self.kind == "note" and self.messages else self.kind
        self.modified = max(self.modified, record.timestamp)

    def _reply(self, record: _Record, text: str) -> None:
        self.model = record.model or self.model
        if tokens := record.tokens:
            sent, received = tokens.input + tokens.tool, tokens.output + tokens.thoughts
            self.responses[record.id] = Response(
                record.timestamp, self.model, sent, received, tokens.cached, 0
            )
            self.metered, self.context_tokens = True, sent + received
        # A cancelled reply can be written once more after the notice that it was.
        if self.ending == "interrupted":
            return
        self.end("finished" if text and not record.tool_calls else "open")
        for call in record.tool_calls:
            arguments = bytes(call.args)
            if call.status not in _OVER:
                asks, gated = _ASKING.get(call.name), call.name in _GATED
                self.calls[call.id] = OpenCall(call.timestamp, call.name, arguments, asks, gated)
            if call.name in _EDITING and (subject := _decode_subject(arguments)):
                self.edits[os.path.join(self.cwd, subject.file_path)] = call.timestamp


def _empty(path: str) -> Chat:
    project, _, below = path.rpartition("/chats/")
    parent = os.path.dirname(below)
    return Chat(parent, "subagent" if parent else "note", cwd=directory_of(project), path=path)


def begin(path: str) -> Transcript | None:
    return _empty(path) if path.endswith(".jsonl") else None


def read_whole(path: str) -> list[tuple[Part, list[Message]]]:
    with open_regular(path) as file:
        record = _decode(file.read(MAX_LINE_BYTES))
    if record is None:
        raise ValueError("it is not a saved session")
    chat = _empty(path)
    said: list[Message] = []
    chat.take(record, said)
    return [(chat, said)]
