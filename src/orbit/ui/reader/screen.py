"""The reader's frame, keys and search."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import TYPE_CHECKING

from textual import events
from textual.content import Content

from orbit import agents
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.sessions.conversation import Sources, sources_of
from orbit.sessions.pages import Matches, Pages
from orbit.sessions.search.query import Query
from orbit.text import one_line
from orbit.ui.reader.pager import Pager
from orbit.ui.sessions.copying import COPIES, copy
from orbit.ui.sessions.overlay import Overlay
from orbit.ui.sessions.rows import title_of
from orbit.ui.widgets.prompt import Prompt

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

FOLLOW_SECONDS = 0.03

# The reader's own keys. Any other means what it does in the list.
KEYS = {
    "n": "next_match",
    "N": "previous_match",
    "]": "next_turn",
    "[": "previous_turn",
    "tab": "next_call",
    "shift+tab": "previous_call",
    "enter": "fold",
    "z": "fold_all",
    "space": "page_down",
    "b": "page_up",
}


class Reader(Overlay):
    def __init__(
        self, dashboard: "Dashboard", session: Session, query: Query | None, tools: bool
    ) -> None:
        self._pager = Pager(_pages(dashboard, session), agents.named(session.agent).colour)
        super().__init__(dashboard, self._pager)
        self._session, self._tools = session, tools
        self.panel.border_title = Content(one_line(title_of(session), 100))
        label = dashboard.keymap.label
        self.footer.hints = [
            *((label("filter"), "find"), ("n N", "match"), ("[ ]", "prompt"), ("tab", "call")),
            *(("⏎", "unfold"), ("z", "all"), (label("last"), "end"), (label("refresh"), "reload")),
            (" ".join(map(label, COPIES)), "copy"),
        ]
        # Where to go once the background work gets there: the first match from this block on.
        self._seeking: int | None = None
        self._at_end = self._following = False
        self._actions = self._make_actions()
        self._search(query, start=0)

    def _make_actions(self) -> dict[str, Callable[[], object]]:
        pager = self._pager
        return {
            "down": lambda: pager.scroll_lines(1),
            "up": lambda: pager.scroll_lines(-1),
            "page_down": lambda: pager.scroll_lines(max(1, pager.page - 2)),
            "page_up": lambda: pager.scroll_lines(-max(1, pager.page - 2)),
            "first": lambda: pager.go_to(0),
            "last": self._go_to_end,
            "next_match": lambda: self._step_match(1),
            "previous_match": lambda: self._step_match(-1),
            "next_turn": lambda: pager.step_turn(1),
            "previous_turn": lambda: pager.step_turn(-1),
            "next_call": lambda: pager.step_call(1),
            "previous_call": lambda: pager.step_call(-1),
            "fold": pager.toggle,
            "fold_all": pager.toggle_all,
            "search_tools": self._toggle_tools,
            "refresh": self._reload,
            **dict.fromkeys(("filter", "search"), self._ask),
            **dict.fromkeys(("back", "quit", "read"), self.close),
        }

    def on_mount(self) -> None:
        self._update()

    def on_resize(self) -> None:
        self.call_after_refresh(self._update)

    def close(self) -> None:
        self._search(None, start=0)
        self._pager.pages.close()
        super().close()

    def take(self, event: events.Key | events.Paste) -> None:
        prompt = self.footer.prompt
        if prompt and prompt.edit(event):
            pass
        elif isinstance(event, events.Paste):
            return
        elif prompt and event.key in ("enter", "escape", "ctrl+c"):
            self.footer.prompt = None
            if event.key != "enter":
                prompt.on_cancel()
        else:
            own = KEYS.get(event.key) or KEYS.get(event.character or "")
            self._act(own or self.dashboard.keymap.action_for(event.key, event.character))
        self._update()

    def scroll_lines(self, count: int) -> None:
        self._at_end, self._seeking = False, None
        self._pager.scroll_lines(count)
        self._update()

    def _act(self, action: str | None) -> None:
        if action in COPIES:
            copy(self.dashboard, action, self._session, self.footer)
        elif action in self._actions:
            self._at_end, self._seeking = False, None
            self._actions[action]()

    def _go_to_end(self) -> None:
        self._at_end = True

    def _reload(self) -> None:
        matches = self._pager.matches
        self._pager.pages.close()
        self._pager.load(_pages(self.dashboard, self._session))
        self._search(matches.query if matches else None, start=None)
        self._go_to_end()

    def _ask(self) -> None:
        start = self._pager.top[0]

        def typed(text: str) -> None:
            try:
                self._search(Query(text), start)
            except OrbitError:
                self._search(None, start)

        hints = [(self.dashboard.keymap.label("search_tools"), "tool output too, or not")]
        self.footer.prompt = Prompt("find", "", typed, on_cancel=lambda: typed(""), hints=hints)

    def _toggle_tools(self) -> None:
        self._tools = not self._tools
        if matches := self._pager.matches:
            self._search(matches.query, self._pager.top[0])
        elif not self.footer.prompt:
            self._ask()

    def _search(self, query: Query | None, start: int | None) -> None:
        pager = self._pager
        if pager.matches:
            pager.matches.close()
        pager.matches = Matches(pager.pages, query, self._tools) if query else None
        pager.match, self._seeking = None, start if query else None

    def _step_match(self, step: int) -> None:
        pager, matches = self._pager, self._pager.matches
        if not matches:
            self._ask()
        elif not matches.blocks:
            self._seeking = 0
        elif pager.match is None:
            first = bisect_left(matches.blocks, pager.top[0])
            pager.go_to_match((first - (step < 0)) % len(matches.blocks))
        else:
            pager.go_to_match((pager.match + step) % len(matches.blocks))

    def _update(self) -> None:
        """Show how things stand, and do so again shortly if they are still changing."""
        if self not in self.dashboard.screen_stack:
            return
        pager, pages, matches = self._pager, self._pager.pages, self._pager.matches
        settled = pages.complete.is_set() and (not matches or matches.complete)
        if self._at_end:
            pager.go_to_end()
        if matches and self._seeking is not None and matches.blocks:
            first = bisect_left(matches.blocks, self._seeking)
            if settled or first < len(matches.blocks):
                self._seeking = None
                pager.go_to_match(first % len(matches.blocks))
        pager.redraw()
        self.panel.border_subtitle = Content(" · ".join(self._position(settled)))
        self.footer.warnings = [pages.problem] if pages.problem else []
        self.footer.redraw()
        if not (settled or self._following):
            self._following = True
            self.dashboard.set_timer(FOLLOW_SECONDS, self._follow)

    def _follow(self) -> None:
        self._following = False
        self._update()

    def _position(self, settled: bool) -> list[str]:
        pager, turns, more = self._pager, self._pager.pages.turns, "" if settled else "…"
        shown = pager.on_screen()
        at_end = shown and self._at_end
        turn = bisect_right(turns, shown[-1 if at_end else 0][0]) if shown else 0
        parts = [f"prompt {max(turn, 1):,} of {len(turns):,}{more}" if turns else "no prompts"]
        if matches := pager.matches:
            count, place = len(matches.blocks), " with tools" * matches.tools
            if pager.match is None:
                found = f"{count:,} found" if count else "no match"
            else:
                found = f"match {pager.match + 1:,} of {count:,}"
            parts.insert(0, f"“{one_line(matches.query.text, 20)}”{place}: {found}{more}")
        return parts


def _pages(dashboard: "Dashboard", session: Session) -> Pages:
    nothing = Sources(session.agent, ())
    return Pages(dashboard.monitor.peek(lambda db: sources_of(db, session), nothing))
