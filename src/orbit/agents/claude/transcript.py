"""Fold Claude Code's records into a session."""

import os

from msgspec import Struct

from orbit.agents.claude.records import (
    INTERRUPTED,
    Block,
    Body,
    Record,
    decode,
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
_CALL_STARTED = b'{"type":"call-started"'
_TOOL_RESULT = b'"message":{"role":"user","content":[{"tool_use_id"'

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

    def feed(self, lines: list[bytes], said: list[Message]) -> None:
        if not self.session:
            owners = (owner.session_id for owner in map(decode_owner, lines) if owner)
            self.session = next(filter(None, owners), "")
        # News of a tool call matters only until the model's next response, which closes them all.
        progress: list[bytes] = []
        for line in lines:
            if line.startswith(_UNUSED):
                continue
            if line.startswith(_CALL_STARTED) or line.find(_TOOL_RESULT, 0, 600) > 0:
                progress.append(line)
            elif record := decode(line):
                if progress and (body := record.message):
                    if record.type != "assistant" or body.id == self.response_id:
                        self._catch_up(progress, said)
                    progress.clear()
                self._take(record, said)
        self._catch_up(progress, said)

    def _catch_up(self, lines: list[bytes], said: list[Message]) -> None:
        for record in filter(None, map(decode, lines)):
            self._take(record, said)

    def _take(self, record: Record, said: list[Message]) -> None:
        if record.cwd and not self.cwd:
            # Later values follow the shell's `cd`. A file with none is a stub.
            self.cwd = record.cwd
            self.kind = "subagent" if self.is_subagent else "conversation"
        self.branch = record.git_branch or self.branch
        kind = record.type
        if kind == "assistant" and record.message:
            self._assistant(record, record.message, said)
        elif kind == "user" and record.message:
            self._user(record, record.message, said)
        elif kind == "attachment":
            if not record.is_sidechain:
                self.say("user", prompt_of(record), said)
        elif kind == "system":
            if record.subtype == "turn_duration" and self.ending == "open":
                self.end("finished")
        elif kind == "call-started":
            # It is past any approval. A question is still to be answered.
            if (call := self.calls.get(record.tool_use_id)) and call.asks != "question":
                del self.calls[record.tool_use_id]
        elif kind == "custom-title":
            self.title, self.renamed = record.custom_title, bool(record.custom_title)
        elif kind == "ai-title" and not self.renamed:
            self.title = record.ai_title
        elif kind == "relocated":
            self.cwd = record.relocated_cwd or self.cwd

    def _user(self, record: Record, body: Body, said: list[Message]) -> None:
        if not isinstance(body.content, str):
            for block in body.content:
                self.calls.pop(block.tool_use_id, None)
        if record.is_meta:
            return
        self.modified = record.timestamp or self.modified
        if text_of(body.content).startswith(INTERRUPTED) and not record.prompt_source:
            self.end("interrupted")
        elif not record.is_sidechain and (prompt := prompt_of(record)):
            self.say("user", prompt, said)
            self.end("open")

    def _assistant(self, record: Record, body: Body, said: list[Message]) -> None:
        at = self.modified = record.timestamp or self.modified
        self.metered = self.metered or body.usage is not None
        # Version 1 wrote a subagent's turns into its parent's file.
        own = self.is_subagent or not record.is_sidechain
        if record.is_api_error_message or body.model == "<synthetic>":
            if own and record.is_api_error_message:
                self.end("failed", text_of(body.content))
            return
        self._count(record, body, own)
        if body.id != self.response_id:
            self.response_id = body.id
            self.calls.clear()
        content = body.content
        for block in [Block("text", content)] if isinstance(content, str) else content:
            if block.type == "tool_use":
                self._call(block, at)
            elif block.type == "text" and not record.is_sidechain:
                self.say("assistant", block.text, said)
        if own:
            self.model = body.model or self.model
            self.ending = "finished" if body.stop_reason == "end_turn" else "open"

    def _count(self, record: Record, body: Body, own: bool) -> None:
        if not (usage := body.usage):
            return
        read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
        total = usage.input_tokens + read + written
        if own:
            self.context_tokens = total + usage.output_tokens
        if record.forked_from or record.request_session_id not in ("", self.session):
            return
        key = body.id or f"{self.session}:{len(self.responses)}"
        if not self.responses and not self.is_subagent:
            # Older versions copy history unmarked, and every copy opens with the same response.
            self.kin = key
        # Each block of a response repeats its usage, and the output count may grow between them.
        known = self.responses.get(key)
        if known is None or usage.output_tokens > known.output:
            for_an_hour = (
                usage.cache_creation.ephemeral_1h_input_tokens if usage.cache_creation else 0
            )
            self.responses[key] = Response(
                self.modified, body.model, total, usage.output_tokens, read, written, for_an_hour
            )

    def _call(self, block: Block, at: str) -> None:
        name, arguments = block.name, bytes(block.input)
        gated = name not in _SELDOM_GATED
        self.calls[block.id] = OpenCall(at, name, arguments, _ASKING.get(name), gated)
        if name in _EDITING and (edit := _decode_edit(arguments)):
            self.edits[edit.file_path or edit.notebook_path] = at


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
