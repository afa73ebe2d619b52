"""The fields of Copilot CLI's events that orbit reads."""

from msgspec import Raw, Struct

from orbit.agents.jsonl import Count, decoder


class Usage(Struct, gc=False, rename="camel"):
    model: str = ""
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    max_prompt_tokens: Count | None = None


class ModelTotal(Struct, gc=False):
    usage: Usage | None = None


class Context(Struct, gc=False):
    cwd: str = ""
    branch: str = ""


class Data(Struct, gc=False, rename="camel"):
    # Left undecoded, as system messages put tens of kilobytes here.
    content: Raw = Raw(b'""')
    source: object = None
    is_autopilot_continuation: bool = False
    tool_requests: tuple[Raw, ...] = ()
    model: str = ""
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: Raw = Raw(b"{}")
    request_id: str = ""
    permission_request: Raw = Raw(b"{}")
    message: object = None
    start_time: str = ""
    context: Context | None = None
    cwd: str = ""
    branch: str = ""
    usage: Usage | None = None
    compaction_tokens_used: Usage | None = None
    model_metrics: dict[str, ModelTotal] | None = None
    accounting_snapshot: Raw = Raw()
    events_file_size_bytes: int | None = None


class Event(Struct, gc=False, rename="camel"):
    type: str
    data: Data
    id: str = ""
    timestamp: str = ""
    # Set on a subagent's events, which share the file.
    agent_id: str = ""


decode = decoder(Event)
_decode_text = decoder(str)


def text_of(event: Event) -> str:
    return _decode_text(event.data.content) or ""


def is_prompt(event: Event) -> bool:
    """Whether a `user.message` came from the user, and not from a skill or another agent."""
    data = event.data
    return not (event.agent_id or data.is_autopilot_continuation) and data.source in (None, "user")
