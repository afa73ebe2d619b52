"""Summaries in the dashboard: the keys, the detail section and the coverage bar."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text
from textual.timer import Timer

from orbit.errors import OrbitError
from orbit.files import Stamp, stamp
from orbit.model import Session
from orbit.records import summaries
from orbit.records.summaries import Summary
from orbit.sessions.index.details import Details
from orbit.sessions.search.prose import Message, messages
from orbit.summaries import rules
from orbit.summaries.queue import Outcome, SummaryQueue
from orbit.summaries.summarise import obstacle
from orbit.terminal import escapes
from orbit.terminal.notify import write_here
from orbit.text import one_line, plain, plural
from orbit.ui import theme
from orbit.ui.sessions.detail import Section
from orbit.ui.sessions.header import bar

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

# Moving through the list must not spend tokens on every row passed.
DWELL_SECONDS = 1.0
PROGRESS_SECONDS = 10


class Summaries:
    def __init__(self, dashboard: "Dashboard") -> None:
        self._dashboard, self._config = dashboard, dashboard.config
        self._queue = SummaryQueue(
            dashboard.config, self._messages, lambda news: dashboard.soon(self._changed, news)
        )
        self._stamp: Stamp | None = None
        self._summarised: set[str] = set()
        # The ids that were queued together, until they are done.
        self._in_bulk: list[str] = []
        self._shows_progress = False
        self._dwell: Timer | None = None
        self._keep_alive = dashboard.set_interval(PROGRESS_SECONDS, self._draw_bar, pause=True)
        dashboard.handle(summarise=self._one, summarise_all=self._all)
        dashboard.detail.sections.append(self._section)
        dashboard.on_listed.append(self._draw_bar)
        dashboard.on_close.append(self._close)
        if self._config.summary.auto:
            dashboard.on_selection.append(self._wait_for_dwell)
        self._draw_bar()

    def _messages(self, session: Session) -> list[Message]:
        return self._dashboard.monitor.peek(lambda db: messages(db, session.key), [])

    def _one(self) -> None:
        if not (session := self._dashboard.selected):
            return
        if problem := obstacle(session, self._config):
            raise OrbitError(problem)
        stored = summaries.load(session.key)
        if stored and rules.unseen(stored, self._messages(session)) == 0:
            self._dashboard.say("Its summary is up to date.")
        else:
            self._queue.add([session], first=True)
            self._changed(None)

    def _all(self) -> None:
        say, shown, stored = self._dashboard.say, self._dashboard.shown, self._stored()
        if self._in_bulk:
            self._in_bulk = []
            say(f"Cancelled {_summaries(self._queue.cancel())}.")
        elif missing := [row for row in _eligible(shown) if row.id not in stored]:
            if problem := obstacle(missing[0], self._config):
                raise OrbitError(problem)
            self._in_bulk = [row.id for row in missing]
            self._queue.add(missing)
            key = self._dashboard.keymap.label("summarise_all")
            say(f"Queued {_summaries(len(missing))}, two at a time. {key} cancels.")
        else:
            say("Every session shown has a summary." if shown else "No session is shown.")
        self._changed(None)

    def _wait_for_dwell(self, _: Session | None) -> None:
        if self._dwell:
            self._dwell.stop()
        self._dwell = self._dashboard.set_timer(DWELL_SECONDS, self._unasked)

    def _unasked(self) -> None:
        session = self._dashboard.selected
        # After a failure, only the user tries again.
        if not session or session.id in self._queue.errors or obstacle(session, self._config):
            return
        stored, problem = _load(session)
        if not problem and rules.is_due(session, stored, self._config.summary):
            self._queue.add([session], first=True)

    def _changed(self, outcome: Outcome | None) -> None:
        if outcome and outcome.error:
            self._dashboard.say(f"No summary: {outcome.error}", "error")
        if outcome:
            self._stamp = None
        if self._in_bulk and not self._queue:
            self._report_bulk()
            self._in_bulk = []
        self._draw_bar()
        self._dashboard.detail.redraw()

    def _report_bulk(self) -> None:
        stored, errors = summaries.summarised(), self._queue.errors
        done = f"Summarised {len(stored.intersection(self._in_bulk)):,} of {len(self._in_bulk):,}"
        cause = next((errors[key] for key in self._in_bulk if key in errors), None)
        self._dashboard.say(
            f"{done}: {cause}" if cause else f"{done}.", "error" if cause else "info"
        )

    def _stored(self) -> set[str]:
        if (now := stamp(summaries.folder())) != self._stamp:
            self._stamp, self._summarised = now, summaries.summarised()
        return self._summarised

    def _draw_bar(self) -> None:
        stored, in_hand = self._stored(), len(self._queue)
        rows = _eligible(self._dashboard.shown) if stored or in_hand else []
        covered = sum([row.id in stored for row in rows])
        share = covered / len(rows) if rows else 0
        note = f"{covered:,}/{len(rows):,}" + (f", {in_hand:,} to go" if in_hand else "")
        spans = bar("summaries", share, note) if covered or in_hand else []
        self._dashboard.header.set_extra("summaries", spans)
        self._report_progress(share if in_hand else None)

    def _report_progress(self, share: float | None) -> None:
        if share is not None or self._shows_progress:
            self._shows_progress = share is not None
            self._dashboard.write_raw(escapes.progress(share))
            self._keep_alive.resume() if self._shows_progress else self._keep_alive.pause()

    def _close(self) -> None:
        self._queue.close()
        if self._shows_progress:
            write_here(escapes.progress(None))

    def _section(self, session: Session, _: Details) -> Section | None:
        stored, problem = _load(session)
        title, lines = "summary", [Text(plain(stored.text))] if stored else []
        if stored and (new := session.messages - stored.covers):
            title += f" · stale: {plural(new, 'new message') if new > 0 else 'rewound'}"
        if self._queue.is_running(session.key):
            lines.append(Text("Summarising…", theme.MUTED))
        elif self._queue.is_waiting(session.key):
            lines.append(Text("Queued.", theme.MUTED))
        elif problem := problem or self._queue.errors.get(session.key):
            lines.append(Text(one_line(problem), theme.ERROR))
        return Section(title, Text("\n").join(lines), order=20) if lines else None


def _eligible(rows: Sequence[Session]) -> list[Session]:
    return [row for row in rows if row.messages and not row.host]


def _load(session: Session) -> tuple[Summary | None, str | None]:
    try:
        return summaries.load(session.key), None
    except OrbitError as error:
        return None, str(error)


def _summaries(count: int) -> str:
    return "1 summary" if count == 1 else f"{count:,} summaries"


def install(dashboard: "Dashboard") -> None:
    Summaries(dashboard)
