"""Compose a task for an agent to work on headlessly, in a new session or the selected one."""

from typing import TYPE_CHECKING

from rich.text import Text

from orbit import paths
from orbit.model import Session, State
from orbit.records.dispatches import log_path
from orbit.sessions.index.details import Details
from orbit.text import plain
from orbit.ui import theme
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

    def progress(session: Session, _: Details) -> Section | None:
        # A run in one of this machine's panes narrates itself in the live pane.
        if not (run := session.status.dispatch) or session.status.pane:
            return None
        ways = {"attach": "takes over", "follow_up": "follows up", "kill": "dismisses"}
        if session.status.state is State.IDLE:
            del ways["kill"]
        body = Text(" · ").join(
            Text.assemble((key, theme.KEY), f" {effect}")
            for action, effect in ways.items()
            if (key := dashboard.keymap.label(action))
        )
        if session.status.state is State.WORKING:
            body = Text(plain(run.activity or "starting"))
        elif session.host and run.status == "finished":
            # A host sends no replies, and this is how the last one began.
            body.append(f"\nsaid: {plain(run.activity)}")
        return Section(f"dispatch · {plain(run.status)}", body, 11, 8)

    dashboard.detail.sections += [progress, _log]
    dashboard.handle(
        dispatch=lambda: dispatcher().compose(), follow_up=lambda: dispatcher().follow_up()
    )


def _log(session: Session, _: Details) -> Section | None:
    if not session.status.dispatch or session.host:
        return None
    return Section("narration", Text(plain(paths.tilde(log_path(session.id))), theme.MUTED), 70)
