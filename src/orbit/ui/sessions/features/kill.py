"""Stop the selected session, asking first if that would lose anything."""

import asyncio
from typing import TYPE_CHECKING

from orbit.model import Session, State
from orbit.ui.sessions.rows import title_of

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard


def install(dashboard: "Dashboard") -> None:
    def stop(session: Session, force: bool) -> None:
        from orbit.actions.kill import kill

        title = title_of(session)
        verb = "Dismissed" if session.status.dispatch and not session.status.running else "Stopped"
        dashboard.say(f"Stopping “{title}”…", sticky=True)
        dashboard.background(
            lambda: kill(session, dashboard.config, force=force),
            lambda _: dashboard.say(f"{verb} “{title}”. Its transcript is kept."),
        )

    def ask_or_stop(session: Session, has_job: bool = False) -> None:
        from orbit.actions.kill import is_busy
        from orbit.ui.widgets.choice import Option, choose

        status, facts = session.status, []
        if elsewhere := status.where == "elsewhere" and not status.background:
            facts.append(
                f"runs in another terminal{f', as pid {status.pid}' if status.pid else ''}"
            )
        if is_busy(session):
            facts.append("is working" if status.state is State.WORKING else "is waiting for you")
        if has_job:
            lead = "has exited, but" if status.state is State.SHELL else "is not alone:"
            facts.append(f"{lead} something is running in its shell")
        if unseen := bool(session.host) and status.state is State.SHELL:
            facts.append("has exited, but something may be running in its shell")
        if not facts:
            stop(session, force=False)
            return
        text = f"“{title_of(session)}” {' and '.join(facts)}. Its transcript is kept."
        stop_it = Option("y", "stop it", lambda: stop(session, elsewhere or has_job or unseen))
        choose(dashboard, "Stop it?", text, [stop_it])

    async def pressed() -> None:
        """Later keys wait for it, so that a `y` typed ahead finds the question."""
        from orbit.actions.kill import runs_users_job

        session = dashboard.selected
        if session and session.status.pane and not session.host:
            ask_or_stop(session, await asyncio.to_thread(runs_users_job, session))
        elif session:
            ask_or_stop(session)

    dashboard.handle(kill=pressed)
