"""Show the git changes in the selected session's checkout."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard


def install(dashboard: "Dashboard") -> None:
    def show() -> None:
        from orbit.ui.sessions.diff import DiffScreen

        if dashboard.selected:
            DiffScreen(dashboard, dashboard.selected).open()

    dashboard.handle(diff=show)
