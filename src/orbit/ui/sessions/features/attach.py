"""Give a session a whole terminal: a tab, a window, or this one until the user detaches."""

import asyncio
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from orbit.errors import OrbitError
from orbit.model import State
from orbit.records import seen
from orbit.tmux.panes import find_pane
from orbit.ui.sessions.driving import driving_of

if TYPE_CHECKING:
    from orbit.actions.place import Placed, Placement
    from orbit.ui.sessions.app import Dashboard


def install(dashboard: "Dashboard") -> None:
    driving = driving_of(dashboard)
    is_attaching = False

    def attach(placement: "Placement") -> None:
        if not (session := dashboard.selected):
            return
        status = session.status
        if session.host:
            from orbit.ui.sessions import remote

            remote.attach(dashboard, session, placement)
        elif status.pane and status.state is not State.SHELL and not status.preparing:
            show(placement, status.pane)
        else:
            from orbit.ui.sessions.reaching import reach

            reach(dashboard, session, partial(show, placement))

    def show(placement: "Placement", pane: str) -> None:
        from orbit.actions.place import place

        def work() -> "Placed":
            # The terminal must not be lent to a server that has stalled.
            if find_pane(pane) is None:
                raise OrbitError("its pane has just closed; try again")
            return place(pane, placement, dashboard.config)

        dashboard.background(work, partial(placed, pane))

    def placed(pane: str, result: "Placed") -> None:
        nonlocal is_attaching
        if driving.pane == pane:
            driving.leave()
        # The user may have moved on meanwhile, or pressed the key twice.
        session = dashboard.selected if dashboard.is_browsing and not is_attaching else None
        if session and session.status.pane == pane and not result.elsewhere:
            is_attaching = True
            dashboard.run_worker(in_place(session.key, pane, result.note))
        else:
            dashboard.say(result.note)

    async def in_place(key: str, pane: str, note: str) -> None:
        nonlocal is_attaching
        from orbit.tmux import clients

        try:
            await lend_terminal(dashboard, partial(clients.attach, pane, note=note))
            dashboard.say(note)
            dashboard.background(lambda: seen.mark(key, time.time()))
        except OrbitError as error:
            dashboard.say(str(error), "error")
        is_attaching = False

    dashboard.handle(
        attach=partial(attach, dashboard.config.attach),
        attach_inline=partial(attach, "inline"),
        attach_tab=partial(attach, "tab"),
        attach_window=partial(attach, "window"),
    )


async def lend_terminal(
    dashboard: "Dashboard", program: Callable[[Callable[[Callable[[], None]], object]], object]
) -> None:
    """Run a blocking `program` on the terminal. It is passed a function, and hands that the means
    to end it, which is used if the dashboard is told to exit meanwhile."""
    loop, driving = asyncio.get_running_loop(), driving_of(dashboard)
    ended: asyncio.Future[Exception | None] = loop.create_future()
    enders: list[Callable[[], None]] = []

    def run() -> None:
        error = None
        try:
            program(enders.append)
        except Exception as raised:
            error = raised
        if not loop.is_closed():
            loop.call_soon_threadsafe(lambda: None if ended.done() else ended.set_result(error))

    driving.suspend(True)
    try:
        # A repaint while suspended would hang the app, and the batch holds them back.
        with dashboard.suspend(), dashboard.batch_update():
            threading.Thread(target=run, daemon=True).start()
            error = await ended
    except asyncio.CancelledError:
        for end in enders:
            end()
        raise
    driving.suspend(False)
    dashboard.monitor.wake()
    if error:
        raise error
