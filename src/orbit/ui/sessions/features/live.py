"""Preview the selected session, type into it, and jump to the one that has waited longest."""

from typing import TYPE_CHECKING

from orbit.errors import OrbitError
from orbit.model import Session, State
from orbit.tmux import server
from orbit.ui.sessions.driving import driving_of
from orbit.ui.sessions.standing import StandingWarning

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard


def install(dashboard: "Dashboard") -> None:
    driving = driving_of(dashboard)
    jumped_to: str | None = None

    def focus(session: Session | None) -> None:
        if session is None:
            return
        if session.host:
            raise OrbitError(
                f"it runs on {session.host}; {dashboard.keymap.label('attach')} attaches"
            )
        if session.status.pane and not session.status.preparing:
            driving.focus(session.status.pane)
        else:
            from orbit.ui.sessions.reaching import reach

            reach(dashboard, session, lambda _: None)

    def switch() -> None:
        if driving.has_keys:
            driving.leave()
        else:
            focus(dashboard.selected)

    def full_screen() -> None:
        if not driving.has_keys:
            focus(dashboard.selected)
        driving.toggle_full_screen()

    def jump() -> None:
        nonlocal jumped_to
        rows = dashboard.snapshot.sessions
        queue = [row for row in rows if row.status.state is State.NEEDS_ATTENTION]
        unread = (row for row in rows if row.status.unread and not row.hidden)
        queue = queue or sorted(unread, key=lambda row: row.modified)
        if not queue:
            dashboard.say("Nothing is waiting for you.")
            return
        # An answer takes a moment to show, and the user may be passing this one over.
        keys, selected = [row.key for row in queue], dashboard.selected
        is_repeat = selected and selected.key == jumped_to and jumped_to in keys
        target = queue[(keys.index(str(jumped_to)) + 1) % len(queue) if is_repeat else 0]
        jumped_to = target.key
        dashboard.select(target.key)
        focus(target)

    def clicked() -> None:
        if dashboard.is_browsing and dashboard.grab is None:
            focus(dashboard.selected)

    driving.view.on_clicked = clicked
    dashboard.handle(
        focus=switch,
        leave=driving.leave,
        full_screen=full_screen,
        wider=driving.toggle_wide,
        literal=driving.send_next_key,
        jump=jump,
    )
    no_tmux = StandingWarning(dashboard)
    dashboard.background(server.require, failed=lambda error: no_tmux.show(str(error)))
