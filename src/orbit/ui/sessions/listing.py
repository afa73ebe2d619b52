"""The left pane's state: the view, the filter and the search that decide what it lists."""

import time
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import NamedTuple

from rich.text import Text

from orbit import paths
from orbit.agents import AGENTS
from orbit.agents.contract.store import store
from orbit.config.settings import Config
from orbit.model import Session, Snapshot, State
from orbit.sessions import view
from orbit.sessions.filters import Filter
from orbit.sessions.view import Matcher, View
from orbit.text import one_line, plural
from orbit.ui import theme
from orbit.ui.keys import Keymap


class Restriction(NamedTuple):
    """Only these sessions, whatever their age."""

    label: str
    keys: Collection[str]


class Listing:
    def __init__(self, config: Config, narrowed: Filter, chosen: View) -> None:
        self.snapshot = Snapshot(progress=0)
        self.view = chosen
        self.query = ""
        self.restriction: Restriction | None = None
        self._recent_seconds = config.recent_days * 86400 or float("inf")
        self._narrowed = narrowed
        self._matcher = Matcher(())

    def arrange(self) -> None:
        """Call it after a change to anything but the query."""
        self._order(self._admitted(self.snapshot.sessions))

    def put_to_work(self, row: Session, is_new: bool) -> None:
        """List a row that has just started to work, without sifting all the others again."""

        def with_it(rows: Sequence[Session], added: Sequence[Session]) -> tuple[Session, ...]:
            if not is_new:
                rows = [each for each in rows if each.id != row.id or each.host != row.host]
            # It is the newest of those at work, and only the blocked ones come before them.
            blocked = [*takewhile(lambda each: each.status.state is State.NEEDS_ATTENTION, rows)]
            return (*blocked, *added, *rows[len(blocked) :])

        self.snapshot = self.snapshot._replace(sessions=with_it(self.snapshot.sessions, [row]))
        self._order(with_it(self._matcher.matching(""), self._admitted([row])))

    def _admitted(self, sessions: Sequence[Session]) -> Sequence[Session]:
        rows = self._narrowed.apply(sessions)
        if self.restriction:
            return view.among(rows, self.restriction.keys)
        if self.view.show_all or self._narrowed.since is not None:
            return rows
        return view.recent(rows, time.time() - self._recent_seconds)

    def _order(self, rows: Sequence[Session]) -> None:
        self._matcher = Matcher(view.ordered(rows, self.view.sort))

    def sessions(self) -> Sequence[Session]:
        return self._matcher.matching(self.query)

    def title(self) -> str:
        scope = "ALL" if self.view.show_all else "RECENT"
        scope = one_line(self.restriction.label, 40) if self.restriction else scope
        return f"SESSIONS · {scope}" + (f" · /{one_line(self.query, 30)}" if self.query else "")

    def subtitle(self) -> str:
        return f"by {self.view.sort}" + (f" · {self.view.group} groups" if self.view.group else "")

    def why_empty(self, keymap: Keymap) -> Text:
        """What to say in place of an empty list."""
        if self.snapshot.progress is not None:
            return Text("\nReading your sessions…", theme.MUTED)
        if not self.snapshot.sessions:
            return _nothing_yet(keymap)
        if self.query or self.restriction:
            advice = Text.assemble(
                "\nNothing matches.\n\n", (keymap.label("back"), theme.KEY), " clears it"
            )
            if not (self.restriction or self.view.show_all):
                advice += Text.assemble(
                    "; ", (keymap.label("all"), theme.KEY), " adds older sessions"
                )
            return advice + "."
        if self.view.show_all or not self._narrowed.apply(self.snapshot.sessions):
            return Text("\nNo session fits --agent, --dir and --since.")
        older = plural(len(self.snapshot.sessions), "older or unused session")
        return Text.assemble(
            "\nNothing recent.\n\n", (keymap.label("all"), theme.KEY), f" shows {older}."
        )


def _nothing_yet(keymap: Keymap) -> Text:
    advice = Text.assemble(("\nNo sessions yet.", theme.STRONG), " orbit looked in:\n\n")
    for name in AGENTS:
        advice.append(f"{one_line(paths.tilde(store(name).root()))}\n", theme.ACCENT)
    advice.append("\nStart an agent in any terminal and it appears here, or press ")
    return advice.append(keymap.label("compose"), theme.KEY).append(" to start one in orbit.")
