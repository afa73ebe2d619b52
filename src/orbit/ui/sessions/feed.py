"""Carry snapshots from the monitor's thread to the dashboard."""

import threading
from collections.abc import Callable

from orbit.config.settings import Config
from orbit.model import Snapshot
from orbit.sessions.monitor import Monitor

# The first frame waits this long for rows, rather than flash an empty list.
FIRST_ROWS_WAIT = 0.25


class Feed:
    def __init__(self, config: Config, glimpse: Callable[[], Snapshot | None]) -> None:
        """`glimpse` waits for the rows of the first frame."""
        self.monitor = Monitor(config, streaming=True, hosts=True)
        self.latest = Snapshot(progress=0)
        # Called in the monitor's thread with every snapshot, even while the app is suspended.
        self.listeners: list[Callable[[Snapshot], object]] = []
        self.on_failure: Callable[[Exception], object] = lambda _: None
        self._has_rows = threading.Event()
        self._released = threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=(glimpse,), name="monitor", daemon=True
        )
        self._thread.start()

    def first(self) -> Snapshot:
        self._has_rows.wait(FIRST_ROWS_WAIT)
        return self.latest

    def release(self) -> None:
        """Start watching. Doing so any sooner would slow the first frame."""
        self._released.set()

    def stop(self) -> None:
        self.monitor.stop()
        self.release()
        self._thread.join(2)

    def _run(self, glimpse: Callable[[], Snapshot | None]) -> None:
        self.latest = glimpse() or self.latest
        self._has_rows.set()
        self._released.wait()
        try:
            with self.monitor:
                for snapshot in self.monitor.stream():
                    self.latest = snapshot
                    for listener in self.listeners:
                        listener(snapshot)
        except Exception as error:
            # A dashboard that has stopped updating must not pass for a quiet one.
            self.on_failure(error)
