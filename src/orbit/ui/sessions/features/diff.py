"""Show the git changes in the selected session's checkout."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual import events

from orbit.errors import OrbitError
from orbit.model import Session

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

WHEEL_LINES = 3
SIDE_STEP = 20


def install(dashboard: "Dashboard") -> None:
    dashboard.handle(
        diff=lambda: _open(dashboard, dashboard.selected) if dashboard.selected else None
    )


def _open(dashboard: "Dashboard", session: Session) -> None:
    from orbit.actions.changes import changes_of
    from orbit.git.changes import Changes
    from orbit.ui.sessions.diff import DiffScreen, Page, lay_out

    screen = DiffScreen()
    view, uncommitted_only = screen.view, False

    def load() -> None:
        def read(only: bool = uncommitted_only) -> tuple[Changes, Page]:
            changes = changes_of(session, only)
            return changes, lay_out(changes)

        dashboard.background(read, lambda found: screen.show(*found) if is_open() else None, fail)

    def switch_base() -> None:
        nonlocal uncommitted_only
        uncommitted_only = not uncommitted_only
        load()

    def is_open() -> bool:
        return dashboard.grab is take

    def close() -> None:
        if is_open():
            dashboard.grab = None
            dashboard.pop_screen()

    def fail(error: OrbitError) -> None:
        close()
        dashboard.say(str(error), "error")

    by_key: dict[str, Callable[[], None]] = {
        "n": lambda: view.next_file(forwards=True),
        "N": lambda: view.next_file(forwards=False),
        "m": switch_base,
        "space": lambda: view.move(view.size.height),
        "left": lambda: view.move(right=-SIDE_STEP),
        "right": lambda: view.move(right=SIDE_STEP),
    }
    by_action: dict[str | None, Callable[[], None]] = {
        **dict.fromkeys(("back", "quit", "diff"), close),
        "down": lambda: view.move(1),
        "up": lambda: view.move(-1),
        "page_down": lambda: view.move(view.size.height),
        "page_up": lambda: view.move(-view.size.height),
        "first": lambda: view.move(-view.top),
        "last": lambda: view.move(len(view.page.lines)),
        "refresh": load,
    }

    def take(event: events.Event) -> bool:
        if isinstance(event, events.MouseScrollUp | events.MouseScrollDown):
            view.move(WHEEL_LINES if isinstance(event, events.MouseScrollDown) else -WHEEL_LINES)
        elif isinstance(event, events.Key):
            action = dashboard.keymap.action_for(event.key, event.character)
            if act := by_key.get(event.key) or by_action.get(action):
                act()
        return True

    dashboard.grab = take
    dashboard.push_screen(screen)
    load()
