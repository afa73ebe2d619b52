"""Compose a task for an agent to work on headlessly, in a new session or the selected one."""

from typing import TYPE_CHECKING

from rich.text import Text

from orbit import paths
from orbit.model import Session, State
from orbit.records.dispatches import log_path
from orbit.sessions.index.details import Details
from orbit.text import plain
from orbit.ui.sessions.detail import Section

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard
    from orbit.ui.sessions.dispatching import Dispatcher


def install(dashboard: "Dashboard") -> None:
    made: list[Dispatcher] = []

    def dispatcher() -> "Dispatcher":
        from orbit.ui.sessions.dispatching import Dispatcher

        if not made:
            made.append(Dispatcher(dashboard))
        return made[0]

    def section(session: Session, _: Details) -> Section | None:
        if not (run := session.status.dispatch):
            return None
        label, lines = dashboard.keymap.label, []
        if session.status.state is State.WORKING:
            lines.append(run.activity or "starting")
        elif session.status.state is not State.IDLE:
            keys = label("attach"), label("follow_up"), label("kill")
            lines.append("{} takes it over · {} follows up · {} dismisses".format(*keys))
        if not session.host:
            lines.append(f"log: {paths.tilde(log_path(session.id))}")
        return Section(f"dispatch · {plain(run.status)}", Text(plain("\n".join(lines))), 55, 5)

    dashboard.detail.sections.append(section)
    dashboard.handle(
        dispatch=lambda: dispatcher().compose(), follow_up=lambda: dispatcher().follow_up()
    )
