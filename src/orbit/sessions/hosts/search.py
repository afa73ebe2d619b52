"""Search every host at once. Each searches its own index."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

import msgspec

from orbit.config.settings import Host
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.sessions.hosts import ssh
from orbit.sessions.hosts.rows import TEXT_CHARS, Row, session_of
from orbit.sessions.search.query import Place, Query, Snippet
from orbit.text import one_line

# Tool output is not indexed, so searching it reads every transcript.
PROSE_SECONDS, TOOLS_SECONDS = 20, 120


class Found(NamedTuple):
    rows: list[tuple[Session, Snippet]]
    problem: str | None = None


class _Match(Row, kw_only=True):
    snippet: str
    found_in: Place


def search_hosts(
    hosts: Mapping[str, Host], query: Query, tools: bool, stop: Callable[[], bool] = lambda: False
) -> Iterator[Found]:
    """One answer for each host, as each comes."""
    left = False
    with ThreadPoolExecutor(max(1, len(hosts))) as pool:
        try:
            asks = [
                pool.submit(_ask, name, host, query, tools, lambda: left or stop())
                for name, host in hosts.items()
            ]
            yield from (ask.result() for ask in as_completed(asks))
        finally:
            left = True


def _ask(name: str, host: Host, query: Query, tools: bool, stop: Callable[[], bool]) -> Found:
    words = ["search", "--json", "--local", *(["--tools"] if tools else []), "--", query.text]
    patience = TOOLS_SECONDS if tools else PROSE_SECONDS
    try:
        printed = ssh.run(name, host, words, timeout=patience, stop=stop)
        matches = msgspec.json.decode(ssh.last_line(printed), type=list[_Match])
    except OrbitError as error:
        return Found([], f"not searched: {error}")
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return Found([], f"not searched: {name} sent an answer that orbit cannot read")
    sessions = ((session_of(match, name), match) for match in matches)
    return Found([(session, _snippet(query, match)) for session, match in sessions if session])


def _snippet(query: Query, match: _Match) -> Snippet:
    text = one_line(match.snippet, TEXT_CHARS)
    return query.snippet(match.found_in, text) or Snippet(match.found_in, text, "", "")
