"""Fold Claude Code's records into a session."""

import os
from collections.abc import Iterable

from msgspec import Struct
from stringzilla import contains, startswith

from orbit.agents.claude.records import (
    INTERRUPTED,
    Body,
    Gist,
    GistBlock,
    GistBody,
    Record,
    Usage,
    blocks_of,
    decode,
    decode_gist,
    decode_owner,
    prompt_of,
    text_of,
)
from orbit.agents.contract.transcript import Message, OpenCall, Part, Response, Transcript
from orbit.agents.jsonl import decoder
from orbit.model import Reason

# Most of a transcript's bytes are known by their first few and need no parsing. These match
# structure only, as quotes inside a JSON string are escaped; a line spelt otherwise is parsed.
_UNUSED = (b'{"type":"api-request', b'{"type":"file-history-', b'{"type":"last-prompt"')
_PROGRESS = b'"type":"progress","data":{'
_CALL_STARTED = b'{"type":"call-started"'
_RESPONSE = b'"role":"assistant"'
_TOOL_RESULT = b'"message":{"role":"user","content":[{"tool_use_id"'

_SYNTHETIC = "<synthetic>"
_ASKING: dict[str, Reason] = {"AskUserQuestion": "question", "ExitPlanMode": "plan"}
_EDITING = {"Edit", "MultiEdit", "Write", "NotebookEdit"}
_SELDOM_GATED = {"Agent", "Task", "Read", "Glob", "Grep", "TodoWrite"}


class _Edit(Struct):
    file_path: str = ""
    notebook_path: str = ""


_decode_edit = decoder(_Edit)


class ClaudeTranscript(Transcript):
    is_subagent: bool = False
    renamed: bool = False
    response_id: str = ""

    def feed(self, lines: Iterable[bytes], said: list[Message]) -> None:
        if not self.session:
            lines = list(lines)
            owners = (owner.session_id for owner in map(decode_owner, lines) if owner)
            self.session = next(filter(None, owners), "")
        # Totals come from every record, but the state only from the last response on.
        recent: list[bytes | Record] = []
        latest = self.response_id
        for line in lines:
            if startswith(line, b'{"type":"'):
                if line.startswith(_UNUSED):
                    continue
                if startswith(line, _CALL_STARTED):
                    recent.append(line)
                    continue
            if not contains(line, _RESPONSE, 0, 400):
                if contains(line, _TOOL_RESULT, 0, 600):
                    recent.append(line)
                    continue
                if contains(line, _PROGRESS, 0, 200) or not (record := decode(line)):
                    continue
                if record.type != "assistant":
                    self._note(record, said)
                    recent.append(record)
                    continue
            gist = decode_gist(line)
            if gist and gist.type == "assistant" and (body := gist.message):
                if self._tally(gist, body, said) and body.id != latest:
                    latest = body.id
                    recent.clear()
                recent.append(line)
        for each in recent:
            if record := decode(each) if isinstance(each, bytes) else each:
                self._follow(record)

    def _note(self, record: Record, said: list[Message]) -> None:
        self._place(record)
        kind = record.type
        if kind in ("user", "attachment"):
            if not record.is_sidechain:
                self.say("user", prompt_of(record), said)
        elif kind == "custom-title":
            self.title, self.renamed = record.custom_title, bool(record.custom_title)
        elif kind == "ai-title" and not self.renamed:
            self.title = record.ai_title
        elif kind == "relocated":
            self.cwd = record.relocated_cwd or self.cwd

    def _place(self, record: Record) -> None:
        if record.cwd and not self.cwd:
            # Later values follow the shell's `cd`. A file with none is a stub.
            self.cwd = record.cwd
            self.kind = "subagent" if self.is_subagent else "conversation"

    def _tally(self, record: Gist, body: GistBody, said: list[Message]) -> bool:
        """Add up a part of a response. Returns whether it sets all of the state afresh."""
        usage = body.usage
        if record.is_api_error_message or body.model == _SYNTHETIC:
            return False
        content = body.content
        for block in [GistBlock("text", content)] if isinstance(content, str) else content:
            if block.type == "text":
                if not record.is_sidechain:
                    self.say("assistant", block.text, said)
            elif block.name in _EDITING and (edit := _decode_edit(block.input)):
                self.edits[edit.file_path or edit.notebook_path] = record.timestamp
        if usage is None:
            return False
        asker = record.request_session_id
        if not record.forked_from and (not asker or asker == self.session):
            responses = self.responses
            key = body.id or f"{self.session}:{len(responses)}"
            if not responses and not self.is_subagent:
                # Older versions copy history unmarked, and every copy opens with the same response.
                self.kin = key
            # Each block of a response repeats its usage, and the output count may grow meanwhile.
            if key not in responses or usage.output_tokens > responses[key].output:
                responses[key] = _response(record.timestamp, body.model, usage)
        return self.is_subagent or not record.is_sidechain

    def _follow(self, record: Record) -> None:
        self._place(record)
        self.branch = record.git_branch or self.branch
        kind = record.type
        if kind == "assistant" and record.message:
            self._assistant(record, record.message)
        elif kind == "user" and record.message:
            self._user(record, record.message)
        elif kind == "system":
            if record.subtype == "turn_duration" and self.ending == "open":
                self.end("finished")
        elif kind == "call-started":
            # It is past any approval. A question is still to be answered.
            call = self.calls.get(record.tool_use_id)
            if call and call.asks != "question":
                del self.calls[record.tool_use_id]

    def _user(self, record: Record, body: Body) -> None:
        for block in blocks_of(body):
            self.calls.pop(block.tool_use_id, None)
        if record.is_meta:
            return
        self.modified = record.timestamp or self.modified
        if text_of(body.content).startswith(INTERRUPTED) and not record.prompt_source:
            self.end("interrupted")
        elif not record.is_sidechain and prompt_of(record):
            self.end("open")

    def _assistant(self, record: Record, body: Body) -> None:
        at = self.modified = record.timestamp or self.modified
        self.metered = self.metered or body.usage is not None
        # Version 1 wrote a subagent's turns into its parent's file.
        own = self.is_subagent or not record.is_sidechain
        if record.is_api_error_message or body.model == _SYNTHETIC:
            if own and record.is_api_error_message:
                self.end("failed", text_of(body.content))
            return
        if body.id != self.response_id:
            self.response_id = body.id
            self.calls.clear()
        for block in blocks_of(body):
            if block.type == "tool_use":
                name, gated = block.name, block.name not in _SELDOM_GATED
                call = OpenCall(at, name, bytes(block.input), _ASKING.get(name), gated)
                self.calls[block.id] = call
        if own:
            self.model = body.model or self.model
            self.ending, self.error = "finished" if body.stop_reason == "end_turn" else "open", ""
            if body.usage:
                response = _response(at, body.model, body.usage)
                self.context_tokens = response.input + response.output


def _response(at: str, model: str, usage: Usage) -> Response:
    read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    for_an_hour = usage.cache_creation.ephemeral_1h_input_tokens if usage.cache_creation else 0
    total = usage.input_tokens + read + written
    return Response(at, model, total, usage.output_tokens, read, written, for_an_hour)


def begin(path: str) -> Transcript:
    name = os.path.basename(path)
    if name.startswith("agent-"):
        # Version 2.0 kept these beside the transcripts. There, only the records name the session.
        owner = path.rpartition("/subagents/")[0]
        return ClaudeTranscript(session=os.path.basename(owner), is_subagent=True)
    return ClaudeTranscript(session=name.removesuffix(".jsonl"))


def read_whole(path: str) -> list[tuple[Part, list[Message]]]:
    """Claude Code has no such files."""
    return []
