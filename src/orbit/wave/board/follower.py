"""Keep up with a broker: its roster about once a second, and each message once, as it comes."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Literal, NamedTuple, TypeVar

import msgspec

from orbit.errors import OrbitError
from orbit.git.layout import checkout_around
from orbit.records import waves
from orbit.wave.board.wire import Entry, Log, Status
from orbit.wave.broker.client import Client
from orbit.wave.config.load import load_wave_config
from orbit.wave.config.settings import BrokerLog

T = TypeVar("T")

POLL_SECONDS = 0.8
# Under a flood of messages, the screen is redrawn at most this often.
_BUSY_SECONDS = 0.03
_TIMEOUT_SECONDS = 3


class Target(NamedTuple):
    name: str
    # None while there is no broker to ask.
    url: str | None = None
    disabled: bool = False


class Update(NamedTuple):
    name: str
    link: Literal["connecting", "up", "unreachable", "disabled"]
    status: Status | None = None
    entries: tuple[Entry, ...] = ()


def _receipt(name: str | None) -> waves.Receipt | None:
    if name:
        return waves.load(name)
    return place.receipt if (place := waves.find()) else None


def log_settings(name: str | None) -> BrokerLog:
    if receipt := _receipt(name):
        repo_path: str | None = receipt.repo_path
    else:
        repo_path = checkout.top if (checkout := checkout_around(".")) else None
    return load_wave_config(repo_path).config.dashboard.broker_log


def locate(name: str | None) -> Target:
    """The named wave's broker, else this repository's, else the one in the environment."""
    try:
        receipt = _receipt(name)
    except (OrbitError, OSError):
        # It was whole when the dashboard opened, and may be again.
        return Target(name or "")
    if receipt:
        return Target(receipt.session_name, receipt.broker_url, not receipt.broker_port)
    return Target(name or "", None if name else os.environ.get("GIT_PAW_BROKER_URL"))


def _fetch(client: Client, path: str, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(client.get(path) or b"", type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


class Cursor:
    """A place in a broker's log that survives the broker's restarts."""

    def __init__(self, tail: int) -> None:
        self._tail = tail
        self._last: Entry | None = None
        self._epoch: int | None = None
        self._uptime = 0
        # The last poll failed, or there was none. The next one then answers without waiting.
        self.after_gap = True

    def poll(self, client: Client) -> tuple[Status, tuple[Entry, ...]] | None:
        """Waits a second for news, if the broker can. None if it cannot be reached."""
        last, after_gap, self.after_gap = self._last, self.after_gap, True
        seq = last.seq if last else 0
        # A host with no epoch may have come back with more uptime than the old one ever had.
        # Then only its log shows whether it is the same: it must still hold the last entry.
        checking = after_gap and last is not None and self._epoch is None
        since, wait = seq - checking, "" if after_gap else "&wait=1"
        tail = "" if checking else f"&tail={self._tail}"
        log = _fetch(client, f"/log?since={since}{wait}{tail}", Log)
        # Asked second, so that entries from a new host are never taken for the old one's.
        status = log and _fetch(client, "/status", Status)
        if not log or not status:
            return None
        if log.epoch is not None or self._epoch is not None:
            restarted = log.epoch != self._epoch
        else:
            restarted = status.uptime_seconds < self._uptime or (
                checking and last not in log.entries
            )
        self._epoch, self._uptime = log.epoch, status.uptime_seconds
        if restarted and last:
            self._last = None
            return self.poll(client)
        entries = tuple(entry for entry in log.entries if entry.seq > seq)
        self._last, self.after_gap = entries[-1] if entries else last, False
        return status, entries[-self._tail :]


class Follower:
    """Calls `deliver` from threads of its own, from `start` until `stop`."""

    def __init__(self, name: str | None, tail: int, deliver: Callable[[Update], object]) -> None:
        self._name, self._deliver = name, deliver
        self._cursor = Cursor(max(1, tail))
        self._target = Target(name or "")
        self._stopped = False
        self._impatient, self._roster_wanted = threading.Event(), threading.Event()

    def start(self) -> None:
        for work in (self._follow, self._serve_requests):
            threading.Thread(target=work, daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self.refresh()

    def refresh(self) -> None:
        self._impatient.set()
        self._roster_wanted.set()

    def _follow(self) -> None:
        while not self._stopped:
            target = self._target = locate(self._name)
            with closing(Client(target.url or "", _TIMEOUT_SECONDS)) as client:
                # A broker that answers has not moved.
                while not self._stopped and self._poll(target, client):
                    pass

    def _poll(self, target: Target, client: Client) -> bool:
        """Returns when the next poll is due, and says whether the broker answered."""
        began, catching_up = time.monotonic(), self._cursor.after_gap
        self._impatient.clear()
        polled = self._cursor.poll(client) if target.url else None
        if polled:
            self._deliver(Update(target.name, "up", *polled))
        else:
            self._deliver(Update(target.name, "disabled" if target.disabled else "unreachable"))
        time.sleep(max(0, began + _BUSY_SECONDS - time.monotonic()))
        # A broker that cannot hold a request answers at once, and is then polled at leisure.
        if not (polled and (polled[1] or catching_up)):
            self._impatient.wait(began + POLL_SECONDS - time.monotonic())
        return bool(polled)

    def _serve_requests(self) -> None:
        """The other thread may be in the middle of a wait when a key is pressed."""
        while self._roster_wanted.wait() and not self._stopped:
            self._roster_wanted.clear()
            target = self._target
            with closing(Client(target.url or "", _TIMEOUT_SECONDS)) as client:
                if target.url and (status := _fetch(client, "/status", Status)):
                    self._deliver(Update(target.name, "up", status))
            time.sleep(0.1)
