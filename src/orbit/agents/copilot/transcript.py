"""Fold Copilot CLI's events, workspace files and usage table into sessions."""

import os
from collections.abc import Iterable

from msgspec import Struct, field
from stringzilla import contains, startswith

from orbit.agents.calls import patched_files
from orbit.agents.contract.transcript import Message, OpenCall, Part, Response, Transcript
from orbit.agents.copilot.records import Context, Data, Event, Usage, decode, is_prompt, text_of
from orbit.agents.copilot.store import EVENTS, WORKSPACE
from orbit.agents.jsonl import decoder
from orbit.files import open_regular
from orbit.model import Reason

_UNUSED = (b'{"type":"system.message"', b'{"type":"model.', b'{"type":"hook.')
_RESULT = b'{"type":"tool.execution_complete"'
_EDGE = b'{"type":"assistant.turn_'
_ASKING: dict[str, Reason] = {"ask_user": "question", "exit_plan_mode": "plan"}


class _Subject(Struct):
    path: str = ""
    kind: str = ""


_decode_subject = decoder(_Subject)


class Events(Transcript):
    # A fork opens with a copy of its parent's events, all older than this.
    started: str = ""
    # The last reply asked for no tool, so the end of this model call ends the turn.
    answered: bool = False
    turn_over: bool = False
    subagents: set[str] = field(default_factory=set)

    def feed(self, lines: Iterable[bytes], said: list[Message]) -> None:
        # Tools' results are most of the bytes, and matter only while a call is open.
        results: list[bytes] = []
        edge = None
        for line in lines:
            if startswith(line, _RESULT):
                results.append(line)
            elif startswith(line, _EDGE) and self.ending == "open" and not self.answered:
                # Between one tool call and the next, only its time is news.
                edge = edge if contains(line, b'"agentId"') else line
            elif not line.startswith(_UNUSED) and self._take(line, said):
                edge = None
                if not self.calls:
                    results.clear()
        last_heard = self.modified
        if edge and (event := decode(edge)) and not event.agent_id:
            last_heard = max(last_heard, event.timestamp)
        for line in results:
            self._take(line, said)
        self.modified = max(self.modified, last_heard)

    def _take(self, line: bytes, said: list[Message]) -> bool:
        """Returns whether the conversation moved."""
        if event := decode(line):
            self.kind = "conversation"
            if event.type.startswith("session."):
                self._session(event, event.data)
            elif self._turn(event, event.data, said):
                self.modified = event.timestamp or self.modified
                return True
        return False

    def _turn(self, event: Event, data: Data, said: list[Message]) -> bool:
        """Returns whether the event was part of the conversation."""
        kind, own = event.type, not event.agent_id
        if kind == "tool.execution_start":
            self._call(data, event.timestamp)
        elif kind == "tool.execution_complete":
            self.calls.pop(data.tool_call_id, None)
        elif kind == "permission.requested":
            request = bytes(data.permission_request)
            name = subject.kind if (subject := _decode_subject(request)) else ""
            self.calls[data.request_id] = OpenCall(event.timestamp, name, request, "permission")
        elif kind == "permission.completed":
            self.calls.pop(data.request_id, None)
        elif kind == "subagent.started":
            self.subagents.add(data.tool_call_id)
        elif kind in ("subagent.completed", "subagent.failed"):
            self.subagents.discard(data.tool_call_id)
            self._end_if_done()
        elif not own:
            return False
        elif kind in ("user.message", "assistant.turn_start"):
            if kind == "user.message" and is_prompt(event):
                self.say("user", text_of(event), said)
            self.ending, self.answered, self.turn_over = "open", False, False
        elif kind == "assistant.message":
            self.say("assistant", text_of(event), said)
            self.model, self.answered = data.model or self.model, not data.tool_requests
            self.turn_over = self.turn_over and self.answered
        elif kind == "assistant.turn_end":
            self.turn_over = self.answered
            self._end_if_done()
        elif kind == "abort":
            self.end("interrupted")
        else:
            return False
        return True

    def _end_if_done(self) -> None:
        if self.turn_over and not self.subagents:
            self.end("finished")

    def _call(self, data: Data, at: str) -> None:
        name, arguments = data.tool_name, bytes(data.arguments)
        self.calls[data.tool_call_id] = OpenCall(at, name, arguments, _ASKING.get(name))
        files = patched_files(arguments.decode(errors="replace")) if name == "apply_patch" else []
        if name in ("edit", "create") and (subject := _decode_subject(arguments)):
            files = [subject.path]
        for file in files:
            self.edits[os.path.join(self.cwd, file)] = at

    def _session(self, event: Event, data: Data) -> None:
        kind = event.type
        if kind == "session.start":
            self.started = self.started or data.start_time
            self.modified = self.modified or event.timestamp
            self._move(data.context or Context())
        elif kind == "session.context_changed":
            self._move(Context(data.cwd, data.branch))
        elif kind == "session.resume":
            self.subagents.clear()
            if self.ending == "open":
                self.end("interrupted")
        elif kind == "session.error" and not event.agent_id:
            self.modified = event.timestamp or self.modified
            self.end("failed", str(data.message or "the turn failed"))
        elif kind == "session.usage_record" and data.usage:
            self._count(event.id, data.usage, event)
            if not event.agent_id:
                self.context_tokens = data.usage.input_tokens + data.usage.output_tokens
                self.context_window = data.usage.max_prompt_tokens
        elif kind == "session.compaction_complete" and data.compaction_tokens_used:
            self._count(event.id, data.compaction_tokens_used, event)
        elif kind == "session.shutdown":
            self._shutdown(event, data)

    def _move(self, context: Context) -> None:
        self.cwd, self.branch = context.cwd or self.cwd, context.branch or self.branch

    def _shutdown(self, event: Event, data: Data) -> None:
        """Older versions record usage only here: for one process, or later for all so far."""
        self.metered = True
        if data.accounting_snapshot:
            return
        scope = event.id if data.events_file_size_bytes is None else self.session
        for model, total in (data.model_metrics or {}).items():
            known = self.responses.get(f"{scope}:{model}")
            if total.usage and (not known or total.usage.input_tokens >= known.input):
                total.usage.model = model
                self._count(f"{scope}:{model}", total.usage, event)

    def _count(self, key: str, usage: Usage, event: Event) -> None:
        self.metered = True
        if event.timestamp >= self.started:
            self.responses[key or event.timestamp] = Response(
                event.timestamp,
                usage.model or self.model,
                usage.input_tokens,
                usage.output_tokens,
                usage.cache_read_tokens,
                usage.cache_write_tokens,
                is_sum=event.type == "session.shutdown",
            )


def begin(path: str) -> Transcript | None:
    if not path.endswith(".jsonl"):
        return None
    name = os.path.basename(path.removesuffix(f"/{EVENTS}"))
    return Events(session=name.removesuffix(".jsonl"))


def read_whole(path: str) -> list[tuple[Part, list[Message]]]:
    parts = [_workspace(path)] if path.endswith(WORKSPACE) else _usage(path.removesuffix("-wal"))
    return [(part, []) for part in parts]


def _workspace(path: str) -> Part:
    import yaml

    with open_regular(path) as file:
        text = file.read(1 << 20).decode(errors="replace")
    try:
        # This loader builds only strings, so a session named "no" keeps its name.
        document = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        raise ValueError("it is not valid YAML") from None
    pairs = document.items() if isinstance(document, dict) else ()
    fields = {key: value for key, value in pairs if isinstance(value, str)}
    return Part(
        session=os.path.basename(os.path.dirname(path)),
        title=fields.get("name") or fields.get("summary", ""),
        cwd=fields.get("cwd", ""),
        branch=fields.get("branch", ""),
    )


def _usage(path: str) -> list[Part]:
    """Only the database keeps the usage of turns that were rewound."""
    from orbit.agents.databases import read_only

    with read_only(path) as db:
        if not db.execute("PRAGMA table_info(assistant_usage_events)").fetchall():
            return []
        totals = db.execute(
            "SELECT session_id, total(input_tokens) + total(output_tokens)"
            " FROM assistant_usage_events GROUP BY session_id"
        )
        return [Part(session=str(session), least_tokens=int(total)) for session, total in totals]
