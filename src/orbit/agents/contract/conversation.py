"""`conversation.py`: the tool traffic in a transcript, for the reader and for searching it.

Prompts and replies are not decided here but in `transcript.py`. An agent without this module is
read from the index, as prose alone.
"""

from typing import NamedTuple, Protocol, cast

from orbit.agents import capability


class ToolCall(NamedTuple):
    id: str
    name: str
    # JSON, or the tool's input as it is.
    arguments: bytes
    # It is a subagent's, in a file that the subagent shares with its parent.
    delegated: bool = False


class ToolResult(NamedTuple):
    # That of its call.
    id: str
    text: str
    failed: bool = False
    delegated: bool = False


class Conversation(Protocol):
    def tool_events(self, line: bytes) -> list[ToolCall | ToolResult]:
        """The calls and results in one line of a transcript. A damaged line has none."""

    def inherited(self, path: str) -> tuple[str, int] | None:
        """If this transcript goes on from another without copying it: that file, and the number
        of its bytes that come first."""


def conversation(agent: str) -> Conversation:
    return cast(Conversation, capability(agent, "conversation"))
