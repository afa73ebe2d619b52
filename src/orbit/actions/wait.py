"""Wait until sessions have stopped working."""

import threading
import time
from collections.abc import Callable, Sequence

from orbit.config.settings import Config
from orbit.model import DORMANT, Session, State
from orbit.records import aliases
from orbit.sessions.monitor import Monitor

# Between two queued prompts an agent reads as idle for a moment, so a rest has to last.
HOLD = 0.15


def wait(sessions: Sequence[Session], config: Config, timeout: float | None) -> list[Session]:
    """Their rows as each came to rest. Those that are still working ran out of time."""
    rows = list(sessions)
    waiting = set(range(len(rows)))
    # A first look is taken however short the time-out is.
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)

    def at_rest(live: Sequence[Session]) -> set[int]:
        for at in waiting:
            rows[at] = _latest(rows[at], live)
        return {at for at in waiting if rows[at].status.state is not State.WORKING}

    with Monitor(config, live_only=True, streaming=True, without=("collisions",)) as monitor:
        timer = _at(deadline, monitor.stop)
        for snapshot in monitor.stream():
            resting = at_rest(snapshot.sessions)
            # With no agent running, no prompt can be queued.
            waiting -= {at for at in resting if not rows[at].status.running}
            # The stream repeats nothing, so a rest that ends unseen by it might never show again.
            followed = resting & waiting
            while followed:
                time.sleep(max(0, HOLD - monitor.quiet_for()) if resting & waiting else HOLD)
                before, resting = resting, at_rest(monitor.snapshot().sessions)
                waiting -= before & resting
                followed = (followed | resting) & waiting if time.monotonic() < deadline else set()
            if not waiting:
                break
        timer.cancel()
    return rows


def _at(deadline: float, call: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(min(deadline - time.monotonic(), 1e8), call)
    timer.daemon = True
    timer.start()
    return timer


def _latest(session: Session, live: Sequence[Session]) -> Session:
    found = next((row for row in live if row.id == session.id), None)
    if found is None and not session.path:
        # A row that is starting changes its id when its agent chooses one.
        named, pane = aliases.follow(session.id), session.status.pane
        found = next((r for r in live if r.id == named or (pane and r.status.pane == pane)), None)
    return found or session._replace(status=DORMANT)
