"""The live pane's place in the dashboard: what it shows, and whether it has the keys."""

from functools import cache
from typing import TYPE_CHECKING

from textual import events
from textual.containers import Container
from textual.content import Content
from textual.timer import Timer

from orbit import paths
from orbit.agents import AGENTS
from orbit.model import Session, Snapshot
from orbit.text import one_line
from orbit.ui import theme
from orbit.ui.input.messages import KeyPress, PastedText
from orbit.ui.keys import BINDINGS
from orbit.ui.live.forward import forward_mouse, forward_typing
from orbit.ui.live.mirror import Frame, Mirror
from orbit.ui.live.view import LiveView

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

# A pane that is only passed over in the list keeps its size.
FIT_AFTER = 0.25
# Agents are of little use in less, so a preview that is smaller clips them.
LEAST_WIDTH, LEAST_HEIGHT = 50, 12
# A focused pane gives room to the session's facts only if the side is this tall.
TALL = 26
NARROW = 64
FACT_LINES = 5


class Arrival:
    """An agent on its way to the pane. It has the keys meanwhile, and keeps them for it."""

    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.pane: str | None = None
        self.typed: list[KeyPress | PastedText] = []


class Driving:
    def __init__(self, dashboard: "Dashboard") -> None:
        self.dashboard = dashboard
        self.view = LiveView(dashboard.write_raw, self._fit)
        self.mirror = Mirror(self._show_frame, self._show_trouble, self._lose)
        # At most one of these is set: the pane that has the keys, or the agent that will.
        self.pane: str | None = None
        self.arrival: Arrival | None = None
        self._full_screen = self._wide = self._literal = self._suspended = False
        self._may_fit = False
        self._fit_timer: Timer | None = None
        self._layout: object = None
        self._box = Container(self.view)
        self._box.display = False
        dashboard.side.mount(self._box)
        dashboard.on_selection.append(lambda _: self.update())
        dashboard.on_listed.append(self.update)
        dashboard.on_snapshot.append(self._follow)
        dashboard.on_close.append(self.mirror.close)

    @property
    def has_keys(self) -> bool:
        return bool(self.pane or self.arrival)

    def size_for_new_pane(self) -> tuple[int, int]:
        width, height = self.dashboard.side.content_size
        height -= FACT_LINES + 1 if height >= TALL else 0
        return (width, height) if width >= LEAST_WIDTH and height >= LEAST_HEIGHT else (80, 24)

    def focus(self, pane: str) -> None:
        self.pane, self.arrival, self._may_fit = pane, None, True
        self._take_keys()
        self._fit()

    def expect(self, agent: str) -> Arrival:
        self.pane, self.arrival = None, Arrival(agent)
        self._take_keys()
        return self.arrival

    def arrive(self, arrival: Arrival, row: Session) -> bool:
        """Focus the agent's pane, unless the user has stopped waiting for it."""
        if arrival is not self.arrival or not row.status.pane:
            return False
        self.dashboard.select(row.key)
        self.focus(row.status.pane)
        # What was typed for the agent's prompt must not answer a dialog that the user never saw.
        if row.status.reason in (None, "error"):
            for event in arrival.typed:
                forward_typing(self.mirror, event)
        elif arrival.typed:
            self.dashboard.say("What you typed was not sent: the agent has a question first.")
        return True

    def leave(self) -> None:
        if self.has_keys:
            self.pane = self.arrival = self.dashboard.grab = None
            self._full_screen = self._literal = False
            self.mirror.unzoom()
            self.dashboard.show_hints()
            self.update()

    def toggle_full_screen(self) -> None:
        self._full_screen = self.has_keys and not self._full_screen
        self.update()

    def toggle_wide(self) -> None:
        self._wide, self._full_screen = not self._wide, False
        self.update()

    def send_next_key(self) -> None:
        if self.pane:
            self._literal = True
            self.dashboard.say("The next key goes to the agent.", sticky=True)

    def suspend(self, suspended: bool) -> None:
        """While the terminal is another program's, nothing is mirrored."""
        self._suspended = suspended
        self.update()

    # What is shown.

    def update(self) -> None:
        dashboard, view, row = self.dashboard, self.view, self.dashboard.selected
        dashboard.driven_pane = self.pane
        previewed = row if row and row.status.pane and not row.host else None
        if dashboard.listing.restriction and not self.has_keys:
            previewed = None  # The search's matches are in the detail pane.
        pane = self.pane
        if previewed and not self.has_keys and not previewed.status.preparing:
            pane = previewed.status.pane
        pane = None if self._suspended else pane
        if pane != self.mirror.pane:
            self._switch_to(pane)
        is_preparing = self.arrival or (previewed and previewed.status.preparing)
        agent = self.arrival.agent if self.arrival else row.agent if row else ""
        view.notice = f"Preparing {AGENTS[agent].label}…" if is_preparing else ""
        view.has_keys = bool(self.pane)
        self._lay_out(row, is_live=bool(self.has_keys or previewed))
        if view.is_mounted:
            view.paint()

    def _switch_to(self, pane: str | None) -> None:
        self.mirror.show(pane)
        self.view.frame, self._may_fit = None, bool(self.pane)
        self._show_trouble(None)
        if self._fit_timer:
            self._fit_timer.stop()
        if pane:
            self._fit_timer = self.dashboard.set_timer(FIT_AFTER, self._start_fitting)

    def _lay_out(self, row: Session | None, is_live: bool) -> None:
        dashboard, side, detail = self.dashboard, self.dashboard.side, self.dashboard.detail
        place = one_line(paths.short(row.cwd)).upper() if row and is_live else ""
        alone = self._full_screen or (self.has_keys and dashboard.size.width < NARROW)
        # Until the new agent has a row, the facts would be those of another session.
        is_other = self.arrival and not (row and row.status.pane == self.arrival.pane)
        has_facts = not (self.has_keys and (alone or side.content_size.height < TALL or is_other))
        facts = detail.wanted_height(side.content_size.width) if is_live and has_facts else 0
        layout = (is_live, place, alone, facts, self._wide, self.has_keys)
        if layout == self._layout:
            return
        self._layout = layout
        side.border_title = Content(f"LIVE · {place}" if place else "LIVE" if is_live else "DETAIL")
        side.set_class(self.has_keys, "lit")
        dashboard.sessions_panel.set_class(not self.has_keys, "lit")
        dashboard.sessions_panel.display = dashboard.header.display = not alone
        side.styles.display = "block" if alone else None
        side.styles.width = "3fr" if self._wide else "1fr"
        self._box.styles.border_top = ("solid", theme.FRAME_COLOUR) if has_facts else None
        self._box.display, detail.display, detail.compact = is_live, has_facts, is_live
        detail.styles.height = facts or "1fr"
        detail.redraw()

    def _show_frame(self, frame: Frame) -> None:
        before, self.view.frame = self.view.frame, frame
        if self.view.shows_history != bool(self.mirror.scrolled):
            self.view.shows_history = bool(self.mirror.scrolled)
            self._show_trouble("scrolled back" if self.mirror.scrolled else None)
        if self.view.is_mounted:
            self.view.paint()
        # Only on a change: two dashboards that show one pane would otherwise fight over it.
        if before is None or before.is_attached != frame.is_attached:
            self._fit()

    def _show_trouble(self, trouble: str | None) -> None:
        self.dashboard.side.border_subtitle = Content(one_line(trouble)) if trouble else None

    def _start_fitting(self) -> None:
        self._may_fit = True
        self._fit()

    def _fit(self) -> None:
        width, height = self.view.size
        is_roomy = width >= LEAST_WIDTH and height >= LEAST_HEIGHT
        if self._may_fit and (is_roomy or (self.pane and width and height)):
            self.mirror.fit(width, height, zoom=bool(self.pane))

    def _lose(self) -> None:
        self.view.frame = None
        self.dashboard.monitor.wake()
        if self.pane:
            self.interrupt("That session's pane has closed.")

    def interrupt(self, why: str) -> None:
        """Leave the pane while the user may be typing. The rest of a word must not be commands."""
        from orbit.ui.widgets.choice import choose

        self.leave()
        choose(self.dashboard, "Back to the list", why, [])

    def _follow(self, snapshot: Snapshot) -> None:
        """Keep the selection on the pane that has the keys, whose session may change its id."""
        pane = self.arrival.pane if self.arrival else self.pane
        row = (
            next((r for r in snapshot.sessions if r.status.pane == pane and not r.host), None)
            if pane
            else None
        )
        selected = self.dashboard.selected
        if row and not (selected and selected.key == row.key):
            self.dashboard.select(row.key)
        self.update()

    # Input.

    def _take_keys(self) -> None:
        label = self.dashboard.keymap.label
        hints = [(label("focus") or label("leave"), "back"), (label("full_screen"), "full screen")]
        hints += [(label("wider"), "wider"), (label("literal"), "send next key")]
        self.dashboard.grab = self._grab
        self.dashboard.say("")
        self.dashboard.show_hints([("esc", "stop waiting")] if self.arrival else hints)
        self.update()

    def _grab(self, event: events.Event) -> bool:
        if isinstance(event, events.MouseEvent):
            return self._grab_mouse(event)
        if not isinstance(event, KeyPress | PastedText):
            return True
        if self._literal:
            self._literal = False
            self.dashboard.say("")
        elif isinstance(event, KeyPress):
            action = self.dashboard.keymap.action_for(event.key, event.character)
            if action and BINDINGS[action].in_pane:
                return False
            if self.arrival and event.key in ("escape", "ctrl+c"):
                self.leave()
                return True
        if self.arrival:
            self.arrival.typed.append(event)
        else:
            forward_typing(self.mirror, event)
        return True

    def _grab_mouse(self, event: events.MouseEvent) -> bool:
        region, rows = self.view.region, self.dashboard.sessions_panel.region
        if region.contains(*event.screen_offset):
            forward_mouse(
                self.mirror, event, event.screen_offset - region.offset + self.view.corner
            )
        elif isinstance(event, events.MouseDown) and rows.contains(*event.screen_offset):
            self.leave()
            return False
        return True


@cache
def driving_of(dashboard: "Dashboard") -> Driving:
    return Driving(dashboard)
