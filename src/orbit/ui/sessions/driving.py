"""The live pane's place in the dashboard: what it shows, and whether it has the keys."""

import asyncio
from functools import cache, partial
from typing import TYPE_CHECKING

from textual import events

from orbit.agents import AGENTS
from orbit.model import Session, Snapshot
from orbit.tmux import keyboard
from orbit.ui.input.messages import KeyPress, PastedText
from orbit.ui.keys import BINDINGS
from orbit.ui.live.forward import forward_mouse, forward_typing
from orbit.ui.live.frame import Frame
from orbit.ui.live.mirror import Mirror
from orbit.ui.live.view import LiveView
from orbit.ui.sessions.side import Side, is_roomy

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

# A pane that is only passed over in the list keeps its size.
FIT_AFTER = 0.25
# The last pane's screen stays this long for the next one's to replace it, or moving would flicker.
LINGER = 0.05
# Agents cannot draw in less. A view that is smaller follows the cursor.
SMALLEST = (36, 10)


class Arrival:
    """An agent on its way to the pane. It has the keys meanwhile, and keeps them for it."""

    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.pane: str | None = None
        self.typed: list[KeyPress | PastedText] = []

    @property
    def has_text(self) -> bool:
        return any(isinstance(event, PastedText) or event.is_printable for event in self.typed)


class Driving:
    def __init__(self, dashboard: "Dashboard") -> None:
        self.dashboard = dashboard
        self.view = LiveView(dashboard.write_raw, self._resized)
        self.side = Side(dashboard, self.view)
        self.mirror = Mirror(self._show_frame, self.side.note, self._lose)
        # At most one of these is set: the pane that has the keys, or the agent that will.
        self.pane: str | None = None
        self.arrival: Arrival | None = None
        self._literal = self._suspended = self._may_fit = False
        self._timers: list[asyncio.TimerHandle] = []
        # The mirrored pane's last frame, and how many copies tmux had counted by then.
        self._last: Frame | None = None
        self._copies: int | None = None
        dashboard.on_selection.append(lambda _: self.update())
        dashboard.on_listed.append(self.update)
        dashboard.on_snapshot.append(self._follow)
        dashboard.on_close.append(self.mirror.close)

    @property
    def has_keys(self) -> bool:
        return bool(self.pane or self.arrival)

    def focus(self, pane: str) -> None:
        self.pane, self.arrival, self._may_fit = pane, None, True
        self._take_keys()
        # By then the view has the size that the focus gives it.
        self.view.call_after_refresh(self._fit)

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
            self.side.is_full_screen = self._literal = False
            self.mirror.unzoom()
            self.dashboard.show_hints()
            self.update()

    def toggle_full_screen(self) -> None:
        self.side.is_full_screen = self.has_keys and not self.side.is_full_screen
        self.update()

    def toggle_wide(self) -> None:
        self.side.toggle_wide()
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
        # Until the new agent has a row, the selected one is another session's.
        if self.arrival and not (row and self.arrival.pane == (row.status.pane or "")):
            row = None
        self.side.lay_out(row, bool(self.has_keys or previewed), self.has_keys)
        self._paint()

    def _paint(self) -> None:
        if self.view.is_mounted:
            self.view.paint()

    def _resized(self) -> None:
        self.update()
        self._fit()

    def _switch_to(self, pane: str | None) -> None:
        self.mirror.show(pane)
        self._last = self._copies = None
        self._may_fit = bool(self.pane)
        self.side.note(None)
        for timer in self._timers:
            timer.cancel()
        if pane:
            later = asyncio.get_running_loop().call_later
            self._timers = [later(LINGER, self._blank), later(FIT_AFTER, self._start_fitting)]
        else:
            self.view.frame = None

    def _blank(self) -> None:
        if self._last is None:
            self.view.frame = None
            self._paint()

    def _show_frame(self, frame: Frame) -> None:
        before, self._last, self.view.frame = self._last, frame, frame
        if self.view.shows_history != bool(self.mirror.scrolled):
            self.view.shows_history = bool(self.mirror.scrolled)
            self.side.note("scrolled back" if self.mirror.scrolled else None)
        self._paint()
        # Only on a change: two dashboards that drive one pane would otherwise fight over it.
        if before is None or before.clients != frame.clients:
            self._fit()
        if frame.copies is not None:
            if self.pane and self._copies is not None and frame.copies > self._copies:
                self._pass_on_copy(frame.newest_buffer)
            self._copies = frame.copies

    def _pass_on_copy(self, buffer: str) -> None:
        """tmux gives what an agent copies only to the terminals that are attached."""
        from orbit.terminal.clipboard import copy

        dashboard = self.dashboard
        write = partial(dashboard.soon, dashboard.write_raw)
        dashboard.background(lambda: copy(keyboard.copied(buffer), write))

    def _start_fitting(self) -> None:
        self._may_fit = True
        self._fit()

    def _fit(self) -> None:
        (width, height), frame = self.view.size, self.mirror.frame
        if not (self._may_fit and frame and width):
            return
        if self.pane:
            self.mirror.fit(max(width, SMALLEST[0]), max(height, SMALLEST[1]), zoom=True)
        elif is_roomy(width, height) and not frame.has_other_viewers:
            self.mirror.fit(width, height, zoom=False)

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
            # Of two dashboards on one pane, the one that was last typed in chooses its size.
            if self._last and self._last.has_other_viewers:
                self._fit()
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
