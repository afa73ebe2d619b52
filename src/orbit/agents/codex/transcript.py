"""Fold Codex's rollouts, of every layout, into sessions."""

import os
import re
from collections.abc import Iterable
from typing import Any

from msgspec import Struct, field
from stringzilla import contains

from orbit.agents.calls import patched_files
from orbit.agents.codex.records import (
    Payload,
    Tally,
    Usage,
    decode,
    decode_bare,
    decode_count,
    text_of,
    typed_text,
)
from orbit.agents.codex.store import TITLES, is_time_ordered, parent_of
from orbit.agents.contract.transcript import Message, OpenCall, Part, Response, Role, Transcript
from orbit.agents.jsonl import decoder
from orbit.agents.lines import read_lines

_ROLES: dict[str, Role] = {
    "UserMessage": "user",
    "user_message": "user",
    "AgentMessage": "assistant",
    "agent_message": "assistant",
}
_COMMANDS = {"exec_command", "shell", "shell_command", "apply_patch"}
_TURN_EDGES = {"task_started", "task_complete", "turn_aborted"}
_PATCH = b"*** Begin Patch"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CWD = re.compile(r"<environment_context>.*?<cwd>(.*?)</cwd>", re.DOTALL)

_decode_header = decoder(dict[str, Any])
_decode_string = decoder(str)


class Rollout(Transcript):
    thread: str = ""
    has_header: bool = False
    forked_from: str = ""
    turn: str = ""
    # Proposed in this turn. The TUI asks about it once the turn is over.
    plan: str = ""
    never_asks: bool = False
    # Messages are logged twice: as events, and as items that also carry injected context.
    has_events: bool = False
    # Usage is logged as one record a response, or else only as a running total that repeats.
    running_total: int = 0
    turn_has_records: bool = False
    turn_counts: list[str] = field(default_factory=list)

    def feed(self, lines: Iterable[bytes], said: list[Message]) -> None:
        items: list[Message] = []
        # Items are most of the bytes. Once there are events, one that is no patch matters only
        # until its turn ends.
        traffic: list[bytes] = []
        for line in lines:
            if contains(line, b'"type":"response_item","payload":{', 0, 128):
                if self.has_events and (
                    contains(line, b'_output",', 0, 128) or not contains(line, _PATCH)
                ):
                    traffic.append(line)
                    continue
            elif contains(line, b'"payload":{"type":"token_count"', 0, 128):
                if count := decode_count(line):
                    self._token_count(count.payload, count.timestamp)
                continue
            elif contains(line, b'"item":{"type":"CommandExecution"', 0, 300):
                continue
            if not (record := decode(line)):
                continue
            kind, payload, at = record.type, record.payload, record.timestamp
            if traffic and payload and payload.type in _TURN_EDGES:
                traffic.clear()
            if not self.has_header and (kind == "session_meta" or (at and not kind)):
                self._header(_decode_header(line) or {})
            elif payload is None:
                if bare := decode_bare(line):
                    self._item(bare, at, items)
            elif kind == "response_item":
                self._item(payload, at, items)
            elif kind == "event_msg":
                self._event(payload, at, said)
            elif kind == "token_usage_record":
                self._usage_record(payload, at)
            elif kind == "turn_context":
                self.cwd, self.model = payload.cwd or self.cwd, payload.model or self.model
                self.never_asks = payload.approval_policy == "never"
        last_heard = self.modified
        for record in filter(None, map(decode, traffic)):
            self._item(record.payload or Payload(), record.timestamp, items)
        self.modified = max(self.modified, last_heard)
        if not self.has_events:
            for role, text in items:
                self.say(role, text, said)
        if self.kind == "note" and self.messages and not self.has_header:
            self.kind = "conversation"

    def _header(self, record: dict[str, Any]) -> None:
        """Only the first counts: a later one was copied from the parent."""
        meta = record["payload"] if isinstance(record.get("payload"), dict) else record
        self.has_header = True
        self.thread = str(meta.get("id") or self.thread)
        parent = parent_of(meta)
        self.session = parent or self.thread
        self.kind = "conversation" if parent is None else "subagent"
        self.forked_from = str(meta.get("forked_from_id") or "")
        self.cwd = str(meta.get("cwd") or "")
        self.modified = str(record.get("timestamp") or "")
        if isinstance(git := meta.get("git"), dict):
            self.branch = str(git.get("branch") or "")

    def _item(self, item: Payload, at: str, items: list[Message]) -> None:
        kind = item.type
        if kind == "message":
            if not self.has_events:
                self._unconfirmed_message(item, items)
        elif kind in ("function_call", "custom_tool_call"):
            self._call(item, at)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self.calls.pop(item.call_id or "", None)
        else:
            return
        self.modified = at or self.modified

    def _unconfirmed_message(self, item: Payload, items: list[Message]) -> None:
        if item.role == "assistant":
            items.append(("assistant", text_of(item.content)))
        elif item.role == "user":
            if not self.cwd and (found := _CWD.search(text_of(item.content))):
                self.cwd = found[1]
            items.append(("user", typed_text(item.content)))
        # With no turn events, the last speaker tells how it ends.
        if items and not self.turn:
            self.ending = "finished" if items[-1][0] == "assistant" else "open"

    def _call(self, item: Payload, at: str) -> None:
        raw = bytes(item.arguments or item.input)
        text, name = _decode_string(raw) if raw.startswith(b'"') else None, item.name
        call = OpenCall(at, name, raw if text is None else text.encode())
        if name == "request_user_input":
            call.asks = "question"
        elif not self.never_asks:
            # `exec` runs a script, which may call the other tools.
            call.gated = name in _COMMANDS or (name == "exec" and b"require_escalated" in raw)
        self.calls[item.call_id or ""] = call
        if _PATCH in raw:
            for file in patched_files(text or ""):
                self.edits[os.path.join(self.cwd, file)] = at

    def _event(self, event: Payload, at: str, said: list[Message]) -> None:
        kind = event.item.type if event.type == "item_completed" and event.item else event.type
        if kind == "token_count":
            self._token_count(event, at)
            return
        if role := _ROLES.get(kind):
            text = text_of(event.item.content) if event.item else event.message or ""
            # An earlier read may have ended between the item and its event.
            if self.has_events or text != self.last_prompt:
                self.say(role, text, said)
            self.has_events = True
            if not self.turn:
                self.ending = "open" if role == "user" else "finished"
        elif kind == "Plan" and event.item:
            self.plan = event.item.text
            self.say("assistant", self.plan, said)
        elif kind == "task_started":
            self.plan = ""
            self.turn, self.turn_has_records, self.turn_counts = event.turn_id or "?", False, []
            self.end("open")
        elif kind == "task_complete":
            if error := event.error:
                self.end("failed", api_message(error if isinstance(error, str) else error.message))
            else:
                self.end("finished")
                if self.plan:
                    self.calls["plan"] = OpenCall(at, "plan", self.plan.encode(), "plan")
        elif kind == "turn_aborted":
            self.end("interrupted")
        else:
            return
        self.modified = at or self.modified

    def _usage_record(self, record: Payload, at: str) -> None:
        if not record.usage:
            return
        while self.turn_counts:
            self.responses.pop(self.turn_counts.pop(), None)
        self.turn_has_records = True
        key = record.response_id or f"{self.turn}:{at}"
        self._count(key, record.usage, record.model or self.model, at)

    def _token_count(self, event: Payload | Tally, at: str) -> None:
        if limits := event.rate_limits:
            for limit in (limits.primary, limits.secondary):
                if limit and limit.window_minutes:
                    self.quota[limit.window_minutes] = limit.used_percent
        info = event.info
        if not (info and info.total_token_usage and (usage := info.last_token_usage)):
            return
        self.context_tokens, self.context_window = usage.total_tokens, info.model_context_window
        total = info.total_token_usage.input_tokens + info.total_token_usage.output_tokens
        is_new, self.running_total = total != self.running_total, total
        if not is_new or self.turn_has_records:
            return
        if is_time_ordered(self.turn):
            key = f"{self.turn}:{total}"
        else:
            # Nothing dates this turn, so a copy is known only by the total its parent also has.
            key, self.kin = str(total), self.forked_from
        self.turn_counts.append(key)
        self._count(key, usage, self.model, at)

    def _count(self, key: str, usage: Usage, model: str, at: str) -> None:
        self.metered = True
        dated = is_time_ordered(self.turn) and is_time_ordered(self.thread)
        if self.forked_from and dated and self.turn < self.thread:
            return
        self.responses[key] = Response(
            at,
            model,
            usage.input_tokens,
            usage.output_tokens,
            usage.cached_input_tokens,
            usage.cache_write_input_tokens,
        )


def api_message(message: str) -> str:
    """An API error's message, without the JSON that it may come wrapped in."""
    error = (_decode_header(message.encode()) or {}).get("error")
    return str(error.get("message") or message) if isinstance(error, dict) else message


def begin(path: str) -> Transcript | None:
    name = os.path.basename(path)
    if name == TITLES:
        return None
    # The name stands in for a damaged first line.
    thread = found[0] if (found := _UUID.search(name)) else ""
    return Rollout(session=thread, thread=thread)


class _Title(Struct):
    id: str
    thread_name: str


def read_whole(path: str) -> list[tuple[Part, list[Message]]]:
    decode_title = decoder(_Title)
    entries = (decode_title(line) for lines in read_lines(path) for line in lines)
    titles = {entry.id: entry.thread_name for entry in entries if entry}
    return [(Part(session=session, title=title), []) for session, title in titles.items()]
