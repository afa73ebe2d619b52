"""The main dashboard: its layout, and the few services that its features build on."""

import gc
import inspect
import pkgutil
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, Snapshot
from orbit.records.view import recall_view
from orbit.sessions.filters import Filter
from orbit.sessions.index.details import Details, details_of
from orbit.sessions.view import View, grouped
from orbit.ui import theme
from orbit.ui.input.messages import TerminalReply
from orbit.ui.keys import BINDINGS, Keymap
from orbit.ui.sessions import browsing, features
from orbit.ui.sessions.detail import Detail
from orbit.ui.sessions.feed import Feed
from orbit.ui.sessions.footer import Footer, Level
from orbit.ui.sessions.header import Header
from orbit.ui.sessions.list import SessionList
from orbit.ui.sessions.listing import Listing, Restriction
from orbit.ui.themed import ThemedApp
from orbit.ui.widgets.prompt import Prompt

T = TypeVar("T")
# The dashboard may exit with one of these, to be run once the terminal is back to normal.
Afterwards = Callable[[], object]

AGES_SECONDS = 20


class Dashboard(ThemedApp[Afterwards]):
    CSS = (
        theme.CSS
        + """
    #sessions { width: 1fr; max-width: 76; }
    #side { width: 1fr; }
    Screen.-tall Header { height: 4; }
    Screen.-narrow #side { display: none; }
    Screen.-flat Header { display: none; }
    Screen.-flat .panel, Screen.-flat .panel.lit { border: none; }
    """
    )
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (64, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-flat"), (8, "-short"), (30, "-tall")]  # noqa: RUF012

    def __init__(self, config: Config, feed: Feed, warnings: list[str], narrowed: Filter) -> None:
        super().__init__(config.theme)
        self.config, self.feed, self.monitor = config, feed, feed.monitor
        self.keymap = Keymap(config.keys)
        self._warnings = warnings + self.keymap.warnings
        view = View(config.sort)
        try:
            view = View(*recall_view(config))
        except OrbitError as error:
            self._warnings.append(str(error))
        self.listing = Listing(config, narrowed, view)
        self.header, self.footer, self.detail = Header(), Footer(), Detail()
        self.list = SessionList(self._selection_moved, lambda: self.call_later(self.act, "attach"))
        self.sessions_panel = Vertical(self.list, id="sessions", classes="panel lit")
        self.side = Vertical(self.detail, id="side", classes="panel")
        self.side.border_title = "DETAIL"
        # The sessions in the list, in its order.
        self.shown: Sequence[Session] = ()
        self.last_key_at = 0.0
        # The pane that the live pane is passing keys to.
        self.driven_pane: str | None = None
        # The terminal is lent to another program.
        self.is_suspended = False
        self.handlers: dict[str, Callable[[], object]] = {}
        # Called on the event loop. A selection listener also hears when its row's content changes.
        self.on_snapshot: list[Callable[[Snapshot], object]] = []
        self.on_selection: list[Callable[[Session | None], object]] = []
        # Called once `shown` has changed.
        self.on_listed: list[Callable[[], object]] = []
        # Called with each answer that the terminal gives to a query.
        self.on_reply: list[Callable[[str], object]] = []
        # Asked in turn on Esc, until one returns that it had something to clear.
        self.on_back: list[Callable[[], bool]] = []
        # Called as the dashboard closes.
        self.on_close: list[Callable[[], object]] = []
        self._announced: Session | None = None
        self._wanted: str | None = None
        self._has_features = False

    # What features use.

    @property
    def snapshot(self) -> Snapshot:
        return self.listing.snapshot

    @property
    def selected(self) -> Session | None:
        return self.list.selected

    @property
    def is_browsing(self) -> bool:
        """Whether keys are commands: no prompt, dialog, form or live pane is taking them."""
        return self._owns_keys and not (self.footer.prompt or self.grab or self.is_suspended)

    def handle(self, **handlers: Callable[[], object]) -> None:
        """Give actions of the key table their handlers.

        A handler may be a coroutine function. Later keys wait for it, so that typing ahead is
        safe: put anything slow in `background`. An OrbitError from it is shown.
        """
        self.handlers |= {BINDINGS[action].action: work for action, work in handlers.items()}
        self.show_hints()

    async def act(self, action: str | None) -> None:
        if action and BINDINGS[action].needs_row and not self.selected:
            self.say("No session is selected.")
            return
        try:
            result = self.handlers[action]() if action in self.handlers else None
            if inspect.iscoroutine(result):
                await result
        except (OrbitError, OSError) as error:
            self.say(str(error), "error")

    def say(self, text: str, level: Level = "info", sticky: bool = False) -> None:
        self.footer.say(text, level, sticky)

    def ask(self, prompt: Prompt | None) -> None:
        """Open a one-line prompt. Keys that do not edit it, such as arrows, are still commands."""
        self.footer.prompt = prompt
        self.footer.redraw()

    def show_hints(self, hints: list[tuple[str, str]] | None = None) -> None:
        """Put these keys and words in the footer; by default, the list's."""
        own = [(self.keymap.label(a), b.hint) for a, b in BINDINGS.items() if b.hint]
        self.footer.hints = own[:-2] if hints is None else hints
        self.footer.fixed_hints = own[-2:] if hints is None else []
        self.footer.redraw()

    def background(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] = lambda _: None,
        failed: Callable[[OrbitError], object] | None = None,
    ) -> None:
        """Run blocking work in a thread, and `then` on the event loop. An OrbitError is shown."""
        report = failed or (lambda error: self.say(str(error), "error"))

        def run() -> None:
            try:
                self.soon(then, work())
            except OrbitError as error:
                self.soon(report, error)
            except OSError as error:
                self.soon(report, OrbitError(str(error)))
            except Exception as error:
                self.soon(_raise, error)
            self.monitor.wake()

        threading.Thread(target=run, daemon=True).start()

    def soon(self, function: Callable[[T], object], argument: T) -> None:
        """From any thread, have the app call a function or a coroutine function. Does not wait."""
        with suppress(RuntimeError):  # The loop has closed.
            self.call_later(function, argument)

    def details(self, session: Session) -> Details:
        if session.host:
            return Details()
        return self.monitor.peek(lambda db: details_of(db, session.id), Details())

    def select(self, key: str) -> None:
        """Select a session, clearing what hides it. If it has no row yet, do so when it has."""
        self._wanted = key
        if (self.listing.query or self.listing.restriction) and self.list.position_of(key) is None:
            self.listing.query = ""
            for undo in self.on_back:
                undo()
        self.relist()

    def restrict(self, restriction: Restriction | None) -> None:
        if not (restriction and self.listing.restriction):
            self.list.rewind()
        self.listing.restriction = restriction
        self.rearrange()

    def rearrange(self) -> None:
        self.listing.arrange()
        self.relist()

    def relist(self, keep_selection: bool = True) -> None:
        listing, selected = self.listing, self.selected
        self.shown = listing.sessions()
        if not self.shown:
            self.list.empty = listing.why_empty(self.keymap)
        keep = selected.key if selected and keep_selection else None
        if self._wanted and any(row.key == self._wanted for row in self.shown):
            keep, self._wanted = self._wanted, None
        self.list.show(grouped(self.shown, listing.view.group), keep)
        self.header.set_shown(len(self.shown))
        self.sessions_panel.border_title = Content(listing.title())
        self.sessions_panel.border_subtitle = listing.subtitle()
        for listener in self.on_listed:
            listener()

    # Textual's side.

    def compose(self) -> ComposeResult:
        yield self.header
        yield Horizontal(self.sessions_panel, self.side, id="body")
        yield self.footer

    def on_mount(self) -> None:
        browsing.install(self)
        self._take(self.feed.first())
        self.set_focus(self.list)
        self.app_suspend_signal.subscribe(self, lambda _: self._lend(True), immediate=True)
        self.app_resume_signal.subscribe(self, lambda _: self._lend(False), immediate=True)

    def _lend(self, lent: bool) -> None:
        self.is_suspended = lent

    def on_terminal_reply(self, reply: TerminalReply) -> None:
        for listener in self.on_reply:
            listener(reply.text)

    def on_ready(self) -> None:
        # Another thread writes the first frame out, and importing at once would hold it up.
        self.set_timer(0.01, self._install_features)

    def on_unmount(self) -> None:
        for close in self.on_close:
            close()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.last_key_at = time.monotonic()
            self._install_features()
            if self._owns_keys:
                if not (self.grab and self.grab(event)):
                    await self._on_input(event)
                return
        await super().on_event(event)

    @property
    def _owns_keys(self) -> bool:
        return len(self.screen_stack) == 1 and self.focused in (self.list, None)

    async def _on_input(self, event: events.Key | events.Paste) -> None:
        prompt, self._wanted = self.footer.prompt, None
        if prompt and prompt.edit(event):
            self.footer.redraw()
        elif isinstance(event, events.Paste):
            return
        elif prompt and event.key in ("enter", "escape", "ctrl+c"):
            self.ask(None)
            try:
                prompt.on_submit(prompt.value) if event.key == "enter" else prompt.on_cancel()
            except (OrbitError, OSError) as error:
                self.say(str(error), "error")
        else:
            action = self.keymap.action_for(event.key, event.character)
            self.footer.drop_if_read()
            if prompt and action and BINDINGS[action].in_pane:
                self.ask(None)
            await self.act(action)

    def _install_features(self) -> None:
        if self._has_features:
            return
        self._has_features = True
        for module in pkgutil.iter_modules(features.__path__):
            import_module(f"{features.__name__}.{module.name}").install(self)
        self.feed.listeners.append(lambda _: self.soon(self._take_latest, None))
        self.feed.on_failure = lambda error: self.soon(_raise, error)
        self.feed.release()
        self.set_interval(AGES_SECONDS, self._redraw_ages)
        self._announce(self.snapshot)
        # All that exists now lasts for the whole run, so the collector can stop looking at it.
        gc.freeze()
        gc.set_threshold(700)
        gc.enable()

    def _take_latest(self, _: None) -> None:
        """After a stall, the snapshots that queued up are skipped."""
        if self.feed.latest is not self.snapshot:
            self._take(self.feed.latest)

    def _take(self, snapshot: Snapshot) -> None:
        # While the first rows arrive, an untouched selection stays at the top.
        arriving = self.snapshot.progress is not None and not self.last_key_at
        self.listing.snapshot = snapshot
        self.header.show(snapshot)
        self.footer.warnings = [*self._warnings, *snapshot.warnings]
        self.footer.redraw()
        self.listing.arrange()
        self.relist(keep_selection=not arriving)
        for listener in self.on_snapshot:
            listener(snapshot)

    def _announce(self, snapshot: Snapshot) -> None:
        """Tell newly installed features how things stand."""
        for listener in self.on_snapshot:
            listener(snapshot)
        self._announced = None
        self._selection_moved()

    def _selection_moved(self) -> None:
        selected = self.selected
        if selected != self._announced:
            self._announced = selected
            for listener in self.on_selection:
                listener(selected)
            self.detail.show(selected, self.details(selected) if selected else Details())

    def _redraw_ages(self) -> None:
        self.list.redraw()
        self.detail.redraw()


def _raise(error: Exception) -> None:
    raise error


def run_dashboard(feed: Feed, config: Config, warnings: list[str], narrowed: Filter) -> int:
    try:
        dashboard = Dashboard(config, feed, warnings, narrowed)
        afterwards = dashboard.run()
    finally:
        feed.stop()
    if afterwards:
        afterwards()
    return dashboard.return_code or 0
