"""The keys that pin, rename and hide a session."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from orbit.actions import mark
from orbit.model import Session, State
from orbit.text import one_line
from orbit.ui.widgets.prompt import Prompt

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard


def install(dashboard: "Dashboard") -> None:
    def done(message: str, sweep: bool = False) -> None:
        dashboard.monitor.wake(sweep)
        dashboard.say(message)

    def pin(session: Session) -> None:
        if mark.current(session).pinned:
            unpin(session)
        else:
            dashboard.background(
                lambda: mark.pin(session, dashboard.config),
                lambda kept: done(f"Pinned, {'and a' if kept else 'but no'} copy of it is kept."),
            )

    def unpin(session: Session, force: bool = False) -> None:
        def failed(error: Exception) -> None:
            if not isinstance(error, mark.OnlyCopy):
                dashboard.say(str(error), "error")
                return
            from orbit.ui.widgets.choice import Option, choose

            question = "orbit has the only copy of this conversation: its agent deleted it."
            answer = Option("y", "unpin it and delete it for good", lambda: unpin(session, True))
            choose(dashboard, "Unpin", question, [answer])

        # The copy may have been standing in for a transcript, which only a sweep notices.
        dashboard.background(
            lambda: mark.unpin(session, force), lambda _: done("Unpinned.", sweep=True), failed
        )

    def hide(session: Session) -> None:
        was_hidden = mark.current(session).hidden
        mark.hide(session, not was_hidden)
        when = "" if session.status.state is State.IDLE else " once it stops"
        shows = f"{dashboard.keymap.label('all')} shows it."
        done("No longer hidden." if was_hidden else f"Hidden{when}. {shows}")

    def rename(session: Session) -> None:
        def submit(title: str) -> None:
            if title != current:
                mark.rename(session, title)
                done("Renamed." if title.strip() else "It has its own title again.")

        current = one_line(session.title, mark.MAX_TITLE_CHARS)
        dashboard.ask(Prompt("rename", current, on_submit=submit, hints=[("ctrl+u", "clear")]))

    def on_selected(act: Callable[[Session], None]) -> Callable[[], None]:
        return lambda: act(dashboard.selected) if dashboard.selected else None

    dashboard.handle(pin=on_selected(pin), hide=on_selected(hide), rename=on_selected(rename))
