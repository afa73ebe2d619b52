"""Clear a session's unread mark once the user has looked at it."""

import time
from typing import TYPE_CHECKING

from orbit.model import Session
from orbit.records import seen

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

# A row that the selection only passes over has not been read.
GLANCE = 0.5


def install(dashboard: "Dashboard") -> None:
    # The unread row that is selected, and since when.
    shown: tuple[Session, float] | None = None

    def check() -> None:
        nonlocal shown
        if not shown or time.monotonic() - shown[1] < GLANCE or not dashboard.terminal_has_focus:
            return
        session, since = shown
        # The selection may have been left there hours ago, so it takes a sign of the user.
        if dashboard.last_key_at > since - GLANCE or dashboard.driven_pane:
            shown = None
            dashboard.background(
                lambda: seen.mark(session.key, session.status.since or time.time())
            )

    def keep_checking() -> None:
        check()
        if not shown:
            timer.pause()

    def selection_changed(session: Session | None) -> None:
        nonlocal shown
        if shown and session and session.status.unread and session.key == shown[0].key:
            shown = session, shown[1]
            return
        check()
        shown = (session, time.monotonic()) if session and session.status.unread else None
        if shown:
            timer.resume()

    timer = dashboard.set_interval(GLANCE / 2, keep_checking, pause=True)
    dashboard.on_selection.append(selection_changed)
