"""Deliver each event to the terminal and to the user's command, without holding up the caller."""

import threading
import time
from collections.abc import Callable

from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Snapshot
from orbit.notices import command
from orbit.notices.events import Event, Events
from orbit.terminal import notify
from orbit.tmux import clients

# A pane that has had no key for this many seconds has been left, even if it keeps the focus.
ATTENTION_SPAN = 60
_CLOSING_WAIT = 3


class Notifier:
    def __init__(
        self,
        config: Config,
        warn: Callable[[str], None],
        write: Callable[[str], None] = notify.write_here,
        typed_into: Callable[[], str | None] = lambda: None,
    ) -> None:
        """`typed_into` gives the pane that the caller itself is passing keys to."""
        self._command = config.notify_command
        self._to_terminal = config.notify and notify.has_terminal()
        self._warn, self._write, self._typed_into = warn, write, typed_into
        self._events = Events(started=time.time())
        self._deliveries: list[threading.Thread] = []

    @property
    def can_deliver(self) -> bool:
        return self._to_terminal or bool(self._command)

    def observe(self, snapshot: Snapshot) -> None:
        if not self.can_deliver:
            return
        self._deliveries = [thread for thread in self._deliveries if thread.is_alive()]
        for event in self._events.since_last(snapshot):
            thread = threading.Thread(target=self._deliver, args=(event,), daemon=True)
            thread.start()
            self._deliveries.append(thread)

    def close(self) -> None:
        deadline = time.monotonic() + _CLOSING_WAIT
        for thread in self._deliveries:
            thread.join(max(0, deadline - time.monotonic()))

    def _deliver(self, event: Event) -> None:
        # Claimed even if it is not delivered, to keep a watcher quiet about the pane in use here.
        claimed = bool(self._command) and command.claim(event)
        pane = None if event.session.host else event.session.status.pane
        if pane and (pane == self._typed_into() or pane in _typed_into_while_attached()):
            return
        if self._to_terminal:
            notify.send(event.headline, event.message, self._write)
        if claimed:
            try:
                command.run(self._command, event)
            except (OrbitError, OSError) as error:
                self._warn(str(error))


def _typed_into_while_attached() -> set[str]:
    try:
        focused = [each for each in clients.attached() if each.focused]
    except OrbitError:
        return set()
    return {each.pane for each in focused if time.time() - each.active < ATTENTION_SPAN}
