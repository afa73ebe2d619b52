"""Show a pane in a tab or a window of its own, or in the one that already has it."""

import threading
import time
from typing import Literal, NamedTuple

from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.terminal.routes.contract import Request, Route, Sought, Viewer
from orbit.terminal.tabs import find_route
from orbit.tmux import clients, panes, server
from orbit.tmux.panes import Pane

Placement = Literal["smart", "tab", "window", "inline"]

# How long a new tab may take to attach. One that starts a shell first is not waited for so long:
# its terminal has confirmed the tab, and the shell may be slow.
ARRIVAL = 15.0
ARRIVAL_BY_SHELL = 3.0

# A second press of the key waits for the first one's tab, and then finds it.
_one_at_a_time = threading.Lock()


class Placed(NamedTuple):
    # False: it is for the caller to attach in place.
    elsewhere: bool
    note: str = ""


def place(pane: str, placement: Placement, config: Config) -> Placed:
    # Inside orbit's own server, attaching in place is a switch of sessions.
    if placement == "inline" or server.is_inside():
        return Placed(False)
    try:
        route = find_route(config.tab_delay)
    except OrbitError as error:
        return Placed(False) if placement == "smart" else _fall_back(error)
    try:
        with _one_at_a_time:
            return _show(route, pane, placement)
    except OrbitError as error:
        return _fall_back(f"{route.name} did not open it: {error}")


def _fall_back(reason: object) -> Placed:
    return Placed(False, f"attached here instead: {reason}")


def _show(route: Route, pane_id: str, placement: Placement) -> Placed:
    pane = panes.find_pane(pane_id)
    if pane is None:
        raise OrbitError("its pane has gone")
    viewers = _viewers(pane)
    title = pane.caption or pane.session_name
    if viewers and _focus(route, Sought(viewers, title, pane.tags["tab"])):
        # A wave has many panes in one tmux session.
        server.run_all([["select-window", "-t", pane.id], ["select-pane", "-t", pane.id]])
        return Placed(True, f"switched to it in {route.name}")
    if placement == "smart" and route.no_tabs:
        return Placed(False)
    command = ("env", "-u", "TMUX", *clients.attach_argv(pane.id))
    tab = route.open(Request(command, title, window=placement == "window"))
    panes.set_tags(pane.session_id, tab=tab)
    _wait_for_viewer(route, pane, viewers)
    server.announce_change()
    if placement == "tab" and route.no_tabs:
        return Placed(True, f"opened a window: {route.no_tabs}")
    return Placed(True, f"opened in {route.name}")


def _focus(route: Route, sought: Sought) -> bool:
    try:
        return route.focus(sought)
    except (OrbitError, ValueError):
        return False


def _viewers(pane: Pane) -> tuple[Viewer, ...]:
    watching = (each for each in clients.attached() if each.session == pane.session_id)
    return tuple(Viewer(each.pid, each.tty) for each in watching)


def _wait_for_viewer(route: Route, pane: Pane, earlier: tuple[Viewer, ...]) -> None:
    deadline = time.monotonic() + (ARRIVAL_BY_SHELL if route.types_command else ARRIVAL)
    while set(_viewers(pane)) <= set(earlier):
        if time.monotonic() > deadline:
            if route.types_command:
                return
            raise OrbitError("the new tab never attached")
        time.sleep(0.05)
