"""Look through transcripts' tool traffic, in a process that `tools.py` starts.

Each line that it is sent is JSON for a query and some sessions. It answers with a line of JSON:
the first match in each session that has one, and the files that could not be read.
"""

import json
import os
from collections.abc import Iterator

from orbit.agents.lines import MAX_LINE_BYTES, is_compressed, read_lines
from orbit.files import open_regular
from orbit.sessions.search.probe import Probe
from orbit.sessions.search.query import Query, Snippet

# One block is filled again and again. It is small enough to be searched in the CPU's cache.
_BLOCK = bytearray(256 << 10)


def serve(requests: int, answers: int) -> None:
    with open(requests, "rb") as asked, open(answers, "wb") as answered:
        for text, sessions in map(json.loads, asked):
            answered.write(json.dumps(_search(Query(text), sessions)).encode() + b"\n")
            answered.flush()


def _search(
    query: Query, sessions: list[tuple[str, str, list[str], int]]
) -> tuple[dict[str, Snippet], list[str]]:
    probe, found, problems = Probe(query), {}, []
    for session, agent, paths, _ in sessions:
        for path in paths:
            try:
                snippet = _first_match(agent, path, query, probe)
            except FileNotFoundError:
                continue
            except (OSError, ValueError) as error:
                from orbit.sessions.toolcalls import cannot_read

                problems.append(cannot_read(path, error))
                continue
            if snippet:
                found[session] = snippet
                break
    return found, problems


def _first_match(agent: str, path: str, query: Query, probe: Probe) -> Snippet | None:
    for block in filter(probe.may_be_in, _blocks(path)):
        # The parsers take as long to import as 200 MB take to rule out, and may never be needed.
        from orbit.sessions.search.traffic import match_in

        for line in filter(probe.may_be_in, bytes(block).split(b"\n")):
            if snippet := match_in(agent, line, query):
                return snippet
    return None


def _blocks(path: str) -> Iterator[bytes | memoryview]:
    """Runs of whole lines, each good until the next is taken.

    Most are ruled out, and to split or copy those would double the time.
    """
    if is_compressed(path):
        yield from map(b"".join, read_lines(path))
        return
    with open_regular(path) as file:
        view = memoryview(_BLOCK)
        while size := file.readinto(view):
            whole = _BLOCK.rfind(b"\n", 0, size) + 1
            yield view[:whole]
            if whole < size:
                yield b"".join((view[whole:size], file.readline(MAX_LINE_BYTES)))


if __name__ == "__main__":
    # The dashboard's keys come first.
    os.nice(5)
    serve(0, 1)
