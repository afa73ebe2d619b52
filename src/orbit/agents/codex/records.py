"""The fields of Codex's rollout records that orbit reads, and which are injected context."""

import re

from msgspec import Raw, Struct

from orbit.agents.jsonl import Count, decoder

_INJECTED = re.compile(
    r"\s*(# AGENTS\.md instructions|<(environment_context|user_instructions|turn_aborted"
    r"|subagent_notification|user_shell_command|user_action|skill|image|/image)\b)"
)


class Text(Struct, gc=False):
    text: str = ""


class Item(Struct, gc=False):
    type: str = ""
    content: list[Text] | str | None = None
    text: str = ""


class Usage(Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    total_tokens: Count = 0


class Counts(Struct, gc=False):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None
    model_context_window: Count | None = None


class Limit(Struct, gc=False):
    used_percent: float = 0
    window_minutes: Count | None = None


class Limits(Struct, gc=False):
    primary: Limit | None = None
    secondary: Limit | None = None


class Failure(Struct, gc=False):
    message: str = ""


class Payload(Struct, gc=False):
    type: str = ""
    role: str = ""
    content: list[Text] | str | None = None
    message: str | None = None
    item: Item | None = None
    turn_id: str | None = None
    cwd: str = ""
    model: str | None = None
    name: str = ""
    call_id: str | None = None
    arguments: Raw = Raw()
    input: Raw = Raw()
    response_id: str = ""
    usage: Usage | None = None
    info: Counts | None = None
    rate_limits: Limits | None = None
    approval_policy: object = None
    error: Failure | str | None = None


class Record(Struct, gc=False):
    type: str = ""
    timestamp: str = ""
    payload: Payload | None = None


class Tally(Struct, gc=False):
    info: Counts | None = None
    rate_limits: Limits | None = None


class CountRecord(Struct, gc=False):
    """A `token_count` event. Most records that are read are these."""

    timestamp: str
    payload: Tally


decode = decoder(Record)
decode_count = decoder(CountRecord)
# The oldest rollouts have no envelope: each line is a payload.
decode_bare = decoder(Payload)


def text_of(content: list[Text] | str | None) -> str:
    if isinstance(content, list):
        return "\n".join(part.text for part in content if part.text)
    return content or ""


def typed_text(content: list[Text] | str | None) -> str:
    """A message sent in the user's role, less what Codex itself put there."""
    parts = content if isinstance(content, list) else [Text(content or "")]
    return text_of([part for part in parts if not _INJECTED.match(part.text)])
