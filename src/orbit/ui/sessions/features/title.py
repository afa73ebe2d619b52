"""Keep the number of blocked sessions in the tab's title."""

from orbit.model import Snapshot, State
from orbit.terminal import escapes, notify
from orbit.text import ICONS
from orbit.ui.sessions.app import Dashboard


def title_for(snapshot: Snapshot) -> str:
    blocked = sum(row.status.state is State.NEEDS_ATTENTION for row in snapshot.active)
    return f"{ICONS[State.NEEDS_ATTENTION]} {blocked} · orbit" if blocked else "orbit"


def install(dashboard: Dashboard) -> None:
    shown = ""

    def show(snapshot: Snapshot, again: bool = False) -> None:
        nonlocal shown
        title = title_for(snapshot)
        if again or title != shown:
            shown = title
            dashboard.write_raw(escapes.title(title))

    dashboard.write_raw(escapes.SAVE_TITLE)
    dashboard.on_snapshot.append(show)
    # A session that was attached in place has left its own title.
    dashboard.app_resume_signal.subscribe(dashboard, lambda _: show(dashboard.snapshot, again=True))
    # Not every terminal can restore a title, so it is cleared first.
    dashboard.on_close.append(lambda: notify.write_here(escapes.title("") + escapes.RESTORE_TITLE))
