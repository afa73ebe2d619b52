"""Search as the user types, with the matches in the detail pane."""

from functools import lru_cache
from typing import TYPE_CHECKING

from rich.text import Text

from orbit.errors import OrbitError
from orbit.model import Session
from orbit.sessions.index.details import Details
from orbit.sessions.search.prose import matches
from orbit.sessions.search.query import Query, Snippet
from orbit.sessions.search.searcher import Search, Searcher
from orbit.text import one_line
from orbit.ui import theme
from orbit.ui.sessions.detail import Section
from orbit.ui.sessions.header import bar
from orbit.ui.sessions.listing import Restriction
from orbit.ui.widgets.prompt import Prompt

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

SHOWN_MATCHES = 4
COUNTED_MATCHES = 1000
TYPE_AHEAD_SECONDS = 0.5


class SearchBox:
    def __init__(self, dashboard: "Dashboard") -> None:
        self._dashboard = dashboard
        self._searcher = Searcher(
            dashboard.monitor, dashboard.config.hosts, lambda done: dashboard.soon(self._show, done)
        )
        self._prompt = self._new_prompt("")
        self._tools = False
        # The search whose results are on screen, which lags the one in hand by a moment.
        self.shown: Search | None = None
        # The detail pane is drawn far more often than its matches change.
        self._matches = lru_cache(1)(self._find_matches)
        dashboard.handle(search=self._open, search_tools=self._toggle_tools)
        dashboard.on_back.append(self._clear)
        dashboard.on_snapshot.append(lambda snapshot: self._searcher.follow(snapshot.sessions))
        dashboard.on_listed.append(self._say_if_unfinished)
        dashboard.on_close.append(self._searcher.cancel)
        dashboard.detail.sections.append(self._section)

    def _new_prompt(self, text: str) -> Prompt:
        return Prompt("search", text, self._start, lambda _: self._settle(), self._clear)

    def _open(self) -> None:
        self._prompt = self._new_prompt(self._prompt.value)
        key = self._dashboard.keymap.label("search_tools")
        self._prompt.label = "search with tools" if self._tools else "search"
        self._prompt.hints = [(key, "prose only" if self._tools else "tool output too")]
        self._dashboard.ask(self._prompt)

    def _toggle_tools(self) -> None:
        self._tools = not self._tools
        if self._dashboard.footer.prompt is self._prompt or not self._searcher.current:
            self._open()
        self._start(self._prompt.value)

    def _start(self, text: str) -> None:
        try:
            self._searcher.start(Query(text), self._dashboard.snapshot.sessions, self._tools)
        except OrbitError:
            # Nothing is typed yet.
            self._stop()

    def _settle(self) -> None:
        """Keys typed after Enter must act on a result, not on the row that was selected before."""
        if (search := self._searcher.current) and search.answered.wait(TYPE_AHEAD_SECONDS):
            self._show(search)

    def _clear(self) -> bool:
        was_searching = self._searcher.current is not None
        self._prompt, self._tools = self._new_prompt(""), False
        self._stop()
        return was_searching

    def _stop(self) -> None:
        self._searcher.cancel()
        if self.shown:
            self.shown = None
            self._dashboard.header.set_extra("search", [])
            self._dashboard.restrict(None)
            self._dashboard.detail.redraw()

    def _show(self, search: Search) -> None:
        dashboard, results = self._dashboard, search.results
        if search is not self._searcher.current or not results:
            return
        self.shown, selected, share = search, dashboard.selected, results.progress
        label = f"“{one_line(search.query.text, 26)}”{' + TOOLS' * search.tools}"
        dashboard.restrict(Restriction(label, results.found))
        if selected and selected.key not in results.found:
            dashboard.list.move_to(0)
        spans = [] if share is None else bar("searching tools", share, f"{share:.0%}")
        dashboard.header.set_extra("search", spans)
        dashboard.detail.redraw()
        if results.problems:
            dashboard.say(results.problems[0], "warning")

    def _say_if_unfinished(self) -> None:
        local = self.shown.local if self.shown else None
        if local and local.progress is not None and not self._dashboard.shown:
            self._dashboard.list.empty = Text("\nNothing so far…", theme.MUTED)
            self._dashboard.list.redraw()

    def _section(self, session: Session, _: Details) -> Section | None:
        results = self.shown.results if self.shown else None
        if not results or not (first := results.found.get(session.key)):
            return None
        snippets, count = self._matches(results.query, session.key, session.messages)
        title = "match" if count < 2 else f"{count:,}{'+' * (count == COUNTED_MATCHES)} matches"
        key = "" if session.host else self._dashboard.keymap.label("read")
        body = Text("\n").join(map(_quoted, snippets or [first]))
        return Section(f"{title} · {key} reads on" if key else title, body, order=12)

    def _find_matches(self, query: Query, key: str, _messages: int) -> tuple[list[Snippet], int]:
        return self._dashboard.monitor.peek(
            lambda db: matches(db, query, key, SHOWN_MATCHES, COUNTED_MATCHES), None
        ) or ([], 0)


def _quoted(snippet: Snippet) -> Text:
    place, before, match, after = snippet
    return Text.assemble((f"{place}: ", theme.MUTED), before, (match, theme.MATCH), after)
