"""Stop the selected session, asking first if that would lose anything."""

from typing import TYPE_CHECKING

from orbit.model import Session, State
from orbit.ui.sessions.rows import title_of

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard


def install(dashboard: "Dashboard") -> None:
    def stop(session: Session, elsewhere: bool) -> None:
        from orbit.actions.kill import kill

        title = title_of(session)
        verb = "Dismissed" if session.status.dispatch and not session.status.running else "Stopped"
        dashboard.say(f"Stopping “{title}”…", sticky=True)
        dashboard.background(
            lambda: kill(session, dashboard.config, elsewhere=elsewhere),
            lambda _: dashboard.say(f"{verb} “{title}”. Its transcript is kept."),
        )

    def ask_or_stop() -> None:
        from orbit.actions.kill import is_busy
        from orbit.ui.widgets.choice import Option, choose

        if not (session := dashboard.selected):
            return
        status = session.status
        elsewhere = status.where == "elsewhere" and not status.background
        if not (is_busy(session) or elsewhere):
            stop(session, elsewhere=False)
            return
        facts = (
            [f"runs in another terminal{f', as pid {status.pid}' if status.pid else ''}"]
            if elsewhere
            else []
        )
        if is_busy(session):
            facts.append("is working" if status.state is State.WORKING else "is waiting for you")
        text = f"“{title_of(session)}” {' and '.join(facts)}. Its transcript is kept."
        choose(
            dashboard, "Stop it?", text, [Option("y", "stop it", lambda: stop(session, elsewhere))]
        )

    dashboard.handle(kill=ask_or_stop)
