"""Search in a thread of its own, so that typing never waits. A new query ends the last one."""

from collections.abc import Callable, Mapping, Sequence
from queue import SimpleQueue
from threading import Event, Thread
from typing import NamedTuple

from orbit.config.settings import Host
from orbit.model import Session
from orbit.sessions.monitor import Monitor
from orbit.sessions.search.prose import scan
from orbit.sessions.search.query import Query, Snippet

# Reading every transcript is dear, as is asking other machines, so both wait for a pause in typing.
PAUSE_SECONDS = 0.25

# A session's message count and time, one of which changes whenever its prose does.
Version = tuple[int, float]


class Results(NamedTuple):
    query: Query
    # The first match in each session, by its key.
    found: Mapping[str, Snippet]
    # How far the search of tool traffic is, while it runs.
    progress: float | None = None
    problems: tuple[str, ...] = ()


class Search:
    """One query, and what has been found for it so far."""

    def __init__(self, query: Query, tools: bool) -> None:
        self.query, self.tools = query, tools
        self.local: Results | None = None
        self.remote = Results(query, {})
        self.answered, self.cancelled = Event(), Event()
        # Each session as it was when its prose was scanned.
        self.scanned: dict[str, Version] = {}

    @property
    def results(self) -> Results | None:
        """None until this machine's prose has been scanned."""
        local, remote = self.local, self.remote
        return local and local._replace(
            found={**local.found, **remote.found}, problems=local.problems + remote.problems
        )


class Searcher:
    def __init__(
        self, monitor: Monitor, hosts: Mapping[str, Host], on_results: Callable[[Search], object]
    ) -> None:
        """`on_results` is called from the searcher's thread."""
        self._monitor, self._hosts, self._on_results = monitor, hosts, on_results
        self._jobs: SimpleQueue[tuple[Search, Sequence[Session]]] = SimpleQueue()
        self.current: Search | None = None
        # The last query that was scanned for in full, and the sessions that did not match it.
        self._last: tuple[Query, dict[str, Version]] | None = None
        Thread(target=self._work, name="search", daemon=True).start()

    def start(self, query: Query, rows: Sequence[Session], tools: bool) -> None:
        self.cancel()
        self.current = Search(query, tools)
        self.follow(rows)
        if self._hosts:
            Thread(target=self._on_hosts, args=(self.current,), daemon=True).start()

    def follow(self, rows: Sequence[Session]) -> None:
        """Look through the prose of the sessions that are new or have changed."""
        if self.current:
            self._jobs.put((self.current, rows))

    def cancel(self) -> None:
        if self.current:
            self.current.cancelled.set()
        self.current = None

    def _work(self) -> None:
        while True:
            search, rows = self._jobs.get()
            is_new = search.local is None
            if search.cancelled.is_set() or not (is_new or self._jobs.empty()):
                continue
            results = self._in_prose(search, rows)
            if is_new and search.tools:
                self._in_tools(search, rows, results)
            elif results != search.local:
                self._report(search, results)

    def _in_prose(self, search: Search, rows: Sequence[Session]) -> Results:
        versions = {row.key: (row.messages, row.modified) for row in rows}
        scanned = search.scanned or self._ruled_out(search.query)
        changed = {key for key, version in versions.items() if scanned.get(key) != version}
        before = search.local or Results(search.query, {})
        stop = search.cancelled.is_set
        found = self._monitor.peek(lambda db: scan(db, search.query, changed, stop), None)
        if found is None or stop():
            return before
        kept = {
            key: snippet
            for key, snippet in before.found.items()
            if key in versions and (key not in changed or snippet.place.startswith("tool"))
        }
        search.scanned = versions
        results = before._replace(found=kept | found)
        self._last = search.query, {k: v for k, v in versions.items() if k not in results.found}
        return results

    def _ruled_out(self, query: Query) -> dict[str, Version]:
        """As a query is typed, each letter need only look where the ones before it matched."""
        return self._last[1] if self._last and query.narrows(self._last[0]) else {}

    def _in_tools(self, search: Search, rows: Sequence[Session], results: Results) -> None:
        self._report(search, results._replace(progress=0))
        if search.cancelled.wait(PAUSE_SECONDS):
            return
        from orbit.sessions.search.tools import scan_tools, transcripts_of

        rest = [row for row in rows if row.key not in results.found]
        wanted = self._monitor.peek(lambda db: transcripts_of(db, rest), None) or []
        try:
            for share, found, problems in scan_tools(wanted, search.query, search.cancelled.is_set):
                found = {**results.found, **found}
                self._report(search, Results(search.query, found, share, problems))
        except OSError as error:
            self._report(search, results._replace(problems=(f"tools not searched: {error}",)))

    def _on_hosts(self, search: Search) -> None:
        if search.cancelled.wait(PAUSE_SECONDS):
            return
        from orbit.sessions.hosts.search import search_hosts

        stop = search.cancelled.is_set
        for rows, problem in search_hosts(self._hosts, search.query, search.tools, stop):
            _, found, _, problems = search.remote
            found = {**found, **{row.key: snippet for row, snippet in rows}}
            problems += (problem,) if problem else ()
            search.remote = Results(search.query, found, None, problems)
            self._on_results(search)

    def _report(self, search: Search, results: Results) -> None:
        if not search.cancelled.is_set():
            search.local = results
            search.answered.set()
            self._on_results(search)
