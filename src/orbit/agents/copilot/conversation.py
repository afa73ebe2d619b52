"""Tool calls and results in Copilot CLI's events."""

from msgspec import Raw, Struct

from orbit.agents.contract.conversation import ToolCall, ToolResult
from orbit.agents.jsonl import decoder


class _Outcome(Struct, gc=False):
    content: str = ""
    message: str = ""


class _Data(Struct, gc=False, rename="camel"):
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: Raw = Raw(b"{}")
    success: bool = True
    result: _Outcome | None = None
    error: _Outcome | None = None


class _Event(Struct, gc=False, rename="camel"):
    type: str
    data: _Data
    agent_id: str = ""


_decode = decoder(_Event)


def tool_events(line: bytes) -> list[ToolCall | ToolResult]:
    if b'"tool.' not in line or not (event := _decode(line)):
        return []
    data, delegated = event.data, bool(event.agent_id)
    if event.type in ("tool.execution_start", "tool.user_requested"):
        return [ToolCall(data.tool_call_id, data.tool_name, bytes(data.arguments), delegated)]
    if event.type == "tool.execution_complete":
        outcome = data.result or data.error or _Outcome()
        text = outcome.content or outcome.message
        return [ToolResult(data.tool_call_id, text, not data.success, delegated)]
    return []


def inherited(path: str) -> tuple[str, int] | None:
    """A fork holds a copy of its history."""
    return None
