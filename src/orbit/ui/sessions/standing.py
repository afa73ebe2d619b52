"""A line in the footer that stays for as long as it is true, where a message would pass."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard


class StandingWarning:
    def __init__(self, dashboard: "Dashboard") -> None:
        self._footer, self._text = dashboard.footer, ""
        # Each snapshot replaces the footer's warnings with its own.
        dashboard.on_snapshot.append(lambda _: self.show(self._text))

    def show(self, text: str) -> None:
        """Empty text takes it down."""
        if text or self._text:
            others = [warning for warning in self._footer.warnings if warning != self._text]
            self._text, self._footer.warnings = text, [text, *others] if text else others
            self._footer.redraw()
