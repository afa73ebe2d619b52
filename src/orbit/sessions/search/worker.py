"""Look through some transcripts' tool traffic. `tools.py` runs this as a program.

It is given a query and sessions as JSON, and prints lines of JSON: the bytes read since the last
line, a session's id, its first match if any, and the files that could not be read.
"""

import json
import os
import sys
from collections.abc import Iterator

from orbit.agents import jsonl
from orbit.agents.contract.conversation import ToolResult, conversation
from orbit.files import open_regular
from orbit.sessions.search.probe import Probe
from orbit.sessions.search.query import Query, Snippet
from orbit.sessions.toolcalls import cannot_read, has_tool_traffic, tool_of

BLOCK_BYTES = 256 << 10
# With nothing found, progress is reported after this much.
REPORT_BYTES = 16 << 20


def first_match(agent: str, path: str, query: Query, probe: Probe) -> Snippet | None:
    for block in filter(probe.may_be_in, _blocks(path)):
        for line in filter(probe.may_be_in, block.split(b"\n")):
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


def _blocks(path: str) -> Iterator[bytes]:
    """Runs of whole lines. Most are ruled out, and splitting those would double the time."""
    if jsonl.is_compressed(path):
        yield from map(b"".join, jsonl.read_lines(path))
        return
    with open_regular(path) as file:
        while block := file.read(BLOCK_BYTES) + file.readline(jsonl.MAX_LINE_BYTES):
            yield block


def main() -> None:
    os.nice(5)
    text, sessions = json.load(sys.stdin)
    query = Query(text)
    probe, unreported = Probe(query), 0
    for session, agent, paths, size in sessions:
        snippet, problems = None, []
        for path in (path for path in paths if has_tool_traffic(agent, path)):
            try:
                snippet = snippet or first_match(agent, path, query, probe)
            except FileNotFoundError:
                continue
            except (OSError, ValueError) as error:
                problems.append(cannot_read(path, error))
        unreported += size
        if snippet or problems or unreported > REPORT_BYTES:
            print(json.dumps([unreported, session, snippet, problems]), flush=True)
            unreported = 0


if __name__ == "__main__":
    main()
