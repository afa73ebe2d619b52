"""Tool calls and results in Claude Code's records."""

import json
import re

from msgspec import Raw, Struct

from orbit.agents.contract.conversation import ToolCall, ToolResult
from orbit.agents.jsonl import decoder

_REMINDER = re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL)
_SHELL_TAG = re.compile(r"</?bash-(?:input|stdout|stderr)>")
# A command that the user runs with `!` and its output have no id in common.
_USERS_COMMAND = "!"


class _Text(Struct, gc=False):
    type: str = ""
    text: str = ""


class _Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw(b"{}")
    tool_use_id: str = ""
    content: str | list[_Text] | dict[str, Raw] = ""
    is_error: bool = False


class _Body(Struct, gc=False):
    content: str | list[_Block] = ""


class _Record(Struct, gc=False, rename="camel"):
    type: str
    message: _Body | None = None
    is_sidechain: bool = False
    prompt_source: str = ""


_decode = decoder(_Record)


def tool_events(line: bytes) -> list[ToolCall | ToolResult]:
    record = _decode(line)
    if not (record and record.message and record.type in ("user", "assistant")):
        return []
    content, delegated = record.message.content, record.is_sidechain
    if isinstance(content, str):
        return _users_command(content) if record.type == "user" and not record.prompt_source else []
    events: list[ToolCall | ToolResult] = []
    for block in content:
        if block.type == "tool_use":
            events.append(ToolCall(block.id, block.name, bytes(block.input), delegated))
        elif block.type == "tool_result":
            events.append(ToolResult(block.tool_use_id, _output(block), block.is_error, delegated))
    return events


def _output(block: _Block) -> str:
    if isinstance(block.content, list):
        text = "\n".join(part.text or f"[{part.type}]" for part in block.content)
    else:
        text = block.content if isinstance(block.content, str) else ""
    # The CLI appends notes of its own for the model.
    return _REMINDER.sub("", text).rstrip() if "<system-reminder>" in text else text


def _users_command(text: str) -> list[ToolCall | ToolResult]:
    if text.startswith("<bash-input>"):
        arguments = json.dumps({"command": _SHELL_TAG.sub("", text)}).encode()
        return [ToolCall(_USERS_COMMAND, _USERS_COMMAND, arguments)]
    if text.startswith("<bash-stdout>"):
        return [ToolResult(_USERS_COMMAND, _SHELL_TAG.sub("\n", text).strip())]
    return []


def inherited(path: str) -> tuple[str, int] | None:
    """A fork holds a copy of its history."""
    return None
