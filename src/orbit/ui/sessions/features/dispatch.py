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
        ways = {"attach": "resume", "follow_up": "follow up", "kill": "dismiss"}
        if session.status.state is State.IDLE:
            del ways["kill"]
        body = Text("  ").join(
            Text.assemble((key, theme.KEY), f" {effect}")
            for action, effect in ways.items()
            if (key := dashboard.keymap.label(action))
        )
        if session.status.state is State.WORKING:
            body = Text(plain(run.activity or "starting"))
        return Section(f"dispatch · {plain(run.status)}", body, 11, 4)

    dashboard.detail.sections += [progress, _remote_reply, _log]
    dashboard.handle(
        dispatch=lambda: dispatcher().compose(), follow_up=lambda: dispatcher().follow_up()
    )


def _remote_reply(session: Session, _: Details) -> Section | None:
    """A host sends no replies, but a finished run's last step is the start of one."""
    run = session.status.dispatch
    if not (session.host and run and run.status == "finished" and run.activity):
        return None
    return Section("last reply", Text(plain(run.activity)), 60)


def _log(session: Session, _: Details) -> Section | None:
    if not session.status.dispatch or session.host:
        return None
    return Section("narration", Text(plain(paths.tilde(log_path(session.id))), theme.MUTED), 70)
