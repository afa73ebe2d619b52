"""Attach to a session on another machine, over `ssh -t`."""

from functools import partial
from typing import TYPE_CHECKING

from orbit import paths
from orbit.actions import remote
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.terminal.routes.contract import Request
from orbit.terminal.tabs import find_route
from orbit.text import one_line
from orbit.ui.sessions.features.attach import lend_terminal

if TYPE_CHECKING:
    from orbit.actions.place import Placement
    from orbit.ui.sessions.app import Dashboard


def attach(dashboard: "Dashboard", session: Session, placement: "Placement") -> None:
    assert session.host
    config = dashboard.config

    def open_elsewhere() -> bool:
        # Resuming first brings any refusal to the footer. In a tab, it would close with the tab.
        remote.resume(session, config)
        if placement == "inline":
            return False
        try:
            route = find_route(config.tab_delay)
            if placement == "smart" and route.no_tabs:
                return False
            title = one_line(f"{session.host}:{paths.short(session.cwd)} · {session.title}", 100)
            route.open(Request(tuple(argv), title, window=placement == "window"))
        except OrbitError:
            return False
        return True

    def opened(elsewhere: bool) -> None:
        selected = dashboard.selected
        if elsewhere:
            dashboard.say(f"Opened it on {session.host}.")
        elif (
            dashboard.is_browsing
            and not dashboard.grab
            and selected
            and selected.key == session.key
        ):
            dashboard.run_worker(in_place())
        else:
            dashboard.say(f"It is ready on {session.host}.")

    async def in_place() -> None:
        try:
            await lend_terminal(dashboard, partial(remote.attach, argv))
            dashboard.say("")
        except OrbitError as error:
            dashboard.say(str(error), "error")

    argv = remote.attach_argv(session.host, ["resume", session.id], config)
    dashboard.say(f"Reaching {session.host}…", sticky=True)
    dashboard.background(open_elsewhere, opened)
