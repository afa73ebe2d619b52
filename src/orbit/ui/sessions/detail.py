"""The detail pane: all that is known about the selected session."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from orbit import paths, processes, text
from orbit.agents import AGENTS
from orbit.model import Session, State
from orbit.sessions.index.details import Details
from orbit.ui import theme
from orbit.ui.sessions.rows import ago, state_word, title_of
from orbit.ui.widgets.lines import LinesWidget, clipped, line, wrapped

_HEADINGS = {
    "permission": "asks permission for",
    "question": "asks you",
    "plan": "wants this plan approved",
    "error": "failed with",
}


class Section(NamedTuple):
    title: str
    # Made from `text.plain` text.
    body: Text
    # The pane's own are: 10 what it waits for, 50 the last prompt, 60 the last reply.
    order: int = 30
    # None gives it all the lines it needs.
    max_lines: int | None = None
    style: Style = theme.KEY


SectionMaker = Callable[[Session, Details], Section | None]


class Detail(LinesWidget):
    DEFAULT_CSS = "Detail { height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self.sections: list[SectionMaker] = [_waiting, _alerts, _last_prompt, _last_reply]
        # Each adds a short fact, such as how full the context is, to the lines at the top.
        self.facts: list[Callable[[Session, Details], str | None]] = []
        # The live pane is shown below, so leave out what it shows and keep the rest short.
        self.compact = False
        self._session: Session | None = None
        self._details = Details()
        self._scrolled = 0
        self._terminals: dict[int, str | None] = {}

    def show(self, session: Session | None, details: Details) -> None:
        if not (session and self._session and session.key == self._session.key):
            self._scrolled = 0
            self._terminals.clear()
        self._session, self._details = session, details
        self.redraw()

    def draw(self, width: int, height: int) -> list[Strip]:
        if not (session := self._session):
            return []
        strips = self._first_lines(session, width, self._scrolled + height)
        self._scrolled = max(0, min(self._scrolled, len(strips) - height))
        return strips[self._scrolled :]

    def wanted_height(self, width: int) -> int:
        """The lines that it needs when compact."""
        return len(self._first_lines(self._session, width, 100)) if self._session else 0

    def _first_lines(self, session: Session, width: int, wanted: int) -> list[Strip]:
        strips = list(self._head(session, width))
        found = filter(None, (make(session, self._details) for make in self.sections))
        for section in sorted(found, key=lambda section: section.order):
            if self.compact and 10 < section.order < 50:
                strips += self._section(section._replace(max_lines=3), width, 3)[1:]
            elif not self.compact and len(strips) <= wanted:
                strips += self._section(section, width, wanted - len(strips))
        return strips

    def _head(self, session: Session, width: int) -> Iterator[Strip]:
        status, now = session.status, time.time()
        agent = AGENTS[session.agent].label if session.agent in AGENTS else session.agent
        tokens = (
            "tokens unknown" if session.tokens is None else f"{text.count(session.tokens)} tokens"
        )
        age = "just now" if (since := ago(session.modified, now)) == "now" else f"{since} ago"
        extra = [fact(session, self._details) for fact in self.facts]
        yield line(clipped([(f" {title_of(session)}", theme.STRONG)], width - 1), width)
        path = text.one_line(paths.tilde(session.cwd))
        # The end of a path says the most.
        path = path if len(path) < width - 1 else f"…{path[len(path) - width + 3 :]}"
        yield line([(f" {path}", theme.ACCENT)], width)
        for facts in (
            (agent, session.model, session.branch and f"⎇ {session.branch}"),
            (text.plural(session.messages, "message"), tokens, age, *extra),
        ):
            yield from self._facts(Text(), facts, width)
        word = "not running" if status.state is State.IDLE else state_word(status)
        if status.since and status.state is State.NEEDS_ATTENTION and now - status.since >= 60:
            word += f" for {ago(status.since, now)}"
        state = Text.assemble((f"{text.ICONS[status.state]} {word}", theme.STATES[status.state]))
        guess = f"a {status.source}" if status.is_guess else None
        yield from self._facts(state, (self._where(session), guess), width)

    def _facts(self, start: Text, facts: tuple[str | None, ...], width: int) -> list[Strip]:
        for fact in (text.one_line(fact, 80) for fact in facts if fact):
            # A fact that does not fit starts a line of its own, or when compact is left out.
            if not start:
                start.append(fact, theme.MUTED)
            elif cell_len(start.plain.rpartition("\n")[2] + " · " + fact) <= width - 2:
                start.append(f" · {fact}", theme.MUTED)
            elif not self.compact:
                start.append(f"\n{fact}", theme.MUTED)
        if self.compact:
            start.truncate(max(1, width - 2), overflow="ellipsis")
        return wrapped(self.app.console, start, width, indent=1)

    def _where(self, session: Session) -> str | None:
        status = session.status
        if session.host:
            return f"on {session.host}"
        if status.where == "orbit":
            return "in orbit"
        if status.background:
            return f"{status.background}, pid {status.pid}"
        if not (status.where and status.pid):
            return None
        if status.pid not in self._terminals:
            self._terminals[status.pid] = processes.terminal(status.pid)
        terminal = self._terminals[status.pid]
        return f"in {terminal}, pid {status.pid}" if terminal else f"pid {status.pid}"

    def _section(self, section: Section, width: int, room: int) -> list[Strip]:
        limit = min(section.max_lines or room, room)
        # Wrap no more than can be seen, with a line to spare to tell that there is more.
        lines = section.body.plain[: (limit + 1) * width].split("\n")[: limit + 1]
        body = section.body.divide([len("\n".join(lines))])[0]
        strips = wrapped(self.app.console, body, width, indent=3)
        if section.max_lines and len(strips) > section.max_lines:
            strips[section.max_lines - 1 :] = [line([("   …", theme.MUTED)], width)]
        return [line([], width), line([(f" ▸ {section.title}", section.style)], width), *strips]

    def on_mouse_scroll_down(self) -> None:
        self._scrolled += 2
        self.redraw()

    def on_mouse_scroll_up(self) -> None:
        self._scrolled = max(0, self._scrolled - 2)
        self.redraw()


def _plain(value: str) -> Text:
    return Text(text.plain(value.strip()))


def _waiting(session: Session, _: Details) -> Section | None:
    if not (asked := session.status.waiting_for):
        return None
    title = _HEADINGS.get(session.status.reason or "", "waits for")
    return Section(title, _plain(asked), 10, style=theme.ATTENTION)


def _alerts(session: Session, _: Details) -> Section | None:
    alerts = "\n".join(session.alerts)
    return Section("take care", _plain(alerts), 15, 6, theme.ATTENTION) if alerts else None


def _last_prompt(session: Session, _: Details) -> Section | None:
    return (
        Section("last prompt", _plain(session.last_prompt), 50, 6) if session.last_prompt else None
    )


def _last_reply(_: Session, details: Details) -> Section | None:
    return Section("last reply", _plain(details.last_reply), 60) if details.last_reply else None
