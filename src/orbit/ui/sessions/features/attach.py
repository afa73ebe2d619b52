"""Give a session a whole terminal: a tab, a window, or this one until the user detaches."""

import asyncio
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from orbit.errors import OrbitError
from orbit.records import seen
from orbit.ui.sessions.driving import driving_of

if TYPE_CHECKING:
    from orbit.actions.place import Placed, Placement
    from orbit.ui.sessions.app import Dashboard


def install(dashboard: "Dashboard") -> None:
    driving = driving_of(dashboard)

    def attach(placement: "Placement") -> None:
        from orbit.ui.sessions.reaching import reach

        session = dashboard.selected
        if session and session.host:
            from orbit.ui.sessions import remote

            remote.attach(dashboard, session, placement)
        elif session:
            reach(dashboard, session, partial(show, placement))

    def show(placement: "Placement", pane: str) -> None:
        from orbit.actions.place import place

        work = partial(place, pane, placement, dashboard.config)
        dashboard.background(work, partial(placed, pane))

    def placed(pane: str, result: "Placed") -> None:
        is_wanted = driving.pane == pane
        if is_wanted:
            driving.leave()
        if is_wanted and not result.elsewhere:
            dashboard.run_worker(in_place(pane, result.note))
        else:
            dashboard.say(result.note)

    async def in_place(pane: str, note: str) -> None:
        from orbit.tmux import clients

        session = dashboard.selected
        try:
            await lend_terminal(dashboard, partial(clients.attach, pane, note=note))
            if session:
                seen.mark(session.key, time.time())
            dashboard.say(note)
        except OrbitError as error:
            dashboard.say(str(error), "error")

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
