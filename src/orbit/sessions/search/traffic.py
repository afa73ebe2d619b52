"""Match a query against the tool calls and results that a line of a transcript holds."""

from orbit.agents.contract.conversation import ToolResult, conversation
from orbit.sessions.search.query import Query, Snippet
from orbit.sessions.toolcalls import tool_of


def match_in(agent: str, line: bytes, query: Query) -> Snippet | None:
    for event in conversation(agent).tool_events(line):
        if isinstance(event, ToolResult):
            snippet = query.snippet("tool output", event.text)
        else:
            tool = tool_of(event)
            texts = [tool.subject, *(value for _, value in tool.arguments)]
            snippet = query.snippet("tool call", "\n".join(texts))
        if snippet:
            return snippet
    return None
