"""How the dashboard shares its room between the list, a session's facts and the live pane."""

from typing import TYPE_CHECKING, Final

from textual.containers import Container
from textual.content import Content

from orbit import paths
from orbit.model import Session
from orbit.text import one_line
from orbit.ui import theme
from orbit.ui.live.view import LiveView

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

# Agents are of little use in less, so a preview that is smaller clips them.
LEAST_WIDTH, LEAST_HEIGHT = 50, 12
# A focused pane gives room to the session's facts only if the side is this tall.
TALL = 26
# A terminal that is narrower or shorter than this shows the list or the pane, but not both.
NARROW, SHORT = 64, 8
FACT_LINES = 5
_NO_BORDER: Final = ("none", theme.FRAME_COLOUR)


class Side:
    def __init__(self, dashboard: "Dashboard", view: LiveView) -> None:
        self._dashboard = dashboard
        self.is_full_screen = False
        # None until the user chooses.
        self._wants_wide: bool | None = None
        self._is_wide = self._is_cramped = self._is_covered = False
        self._layout: object = None
        self._box = Container(view)
        self._box.display = False
        dashboard.side.mount(self._box)

    def size_for_new_pane(self) -> tuple[int, int]:
        width, height = self._dashboard.side.content_size
        height -= FACT_LINES + 1 if height >= TALL else 0
        return (width, height) if is_roomy(width, height) else (80, 24)

    def toggle_wide(self) -> None:
        # A second press takes the choice back, so the focus again widens a cramped pane.
        undoes = self._wants_wide is not None and self._is_cramped != self._is_wide
        self._wants_wide, self.is_full_screen = None if undoes else not self._is_wide, False

    def note(self, text: str | None) -> None:
        self._dashboard.side.border_subtitle = Content(one_line(text)) if text else None

    def cover(self, covered: bool) -> None:
        """Give the side's place to another panel, which takes the keys, or take it back."""
        dashboard = self._dashboard
        self._is_covered, self._layout = covered, None
        dashboard.side.styles.display = "none" if covered else None
        dashboard.sessions_panel.display = not covered or dashboard.size.width >= NARROW
        dashboard.header.styles.display = None
        dashboard.sessions_panel.set_class(not covered, "lit")
        dashboard.side.refresh(layout=True)

    def lay_out(self, row: Session | None, is_live: bool, has_keys: bool) -> None:
        """`row` is the session whose facts belong above the pane, if any do."""
        if self._is_covered:
            return
        dashboard, side, detail = self._dashboard, self._dashboard.side, self._dashboard.detail
        width, height = dashboard.size
        place = one_line(paths.short(row.cwd)).upper() if row and is_live else ""
        alone = has_keys and (self.is_full_screen or width < NARROW or height < SHORT)
        self._is_cramped = has_keys and width // 2 - 2 < LEAST_WIDTH
        self._is_wide = self._is_cramped if self._wants_wide is None else self._wants_wide
        has_facts = not (has_keys and (alone or side.content_size.height < TALL or not row))
        facts = detail.wanted_height(side.content_size.width) if is_live and has_facts else 0
        layout = (is_live, place, alone, facts, self._is_wide, has_keys)
        if layout == self._layout:
            return
        self._layout = layout
        title = f"LIVE · {place}" if place else "LIVE" if is_live else "DETAIL"
        # A border pads its title only beside a corner.
        side.border_title = Content(f" {title} " if alone else title)
        side.set_class(has_keys, "lit")
        dashboard.sessions_panel.set_class(not has_keys, "lit")
        dashboard.sessions_panel.display = not alone
        dashboard.header.styles.display = "none" if alone else None
        side.styles.display = "block" if alone else None
        side.styles.width = "3fr" if self._is_wide else "1fr"
        # With no sides, the agent has every column and a selection of its text takes no frame.
        side.styles.border_left = side.styles.border_right = _NO_BORDER if alone else None
        self._box.styles.border_top = ("solid", theme.FRAME_COLOUR) if has_facts else None
        self._box.display, detail.display, detail.compact = is_live, has_facts, is_live
        detail.styles.height = facts or "1fr"
        detail.redraw()


def is_roomy(width: int, height: int) -> bool:
    return width >= LEAST_WIDTH and height >= LEAST_HEIGHT
