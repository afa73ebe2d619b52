"""One host's rows, kept current by a thread that reads its stream and reconnects."""

import random
import threading
import time
from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec

from orbit.config.settings import Host
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.sessions.hosts.relay import BEAT_SECONDS, PROTOCOL
from orbit.sessions.hosts.rows import Moment, Row, session_of
from orbit.sessions.hosts.ssh import Call

# Seconds of silence after which a host is marked as slow, and then given up on.
SLOW_AFTER = 3 * BEAT_SECONDS
LOST_AFTER = 30.0
# The wait before reconnecting doubles from the first to the last. A link that held resets it.
FIRST_RETRY, LAST_RETRY = 1.0, 60.0
HELD_FOR = 30.0
MAX_LINE_BYTES = 1 << 20
MAX_ROWS = 50_000
# Less than this is the connection's delay, not the clock's error.
_NOTABLE_SKEW = 5.0

Health = Literal["connecting", "live", "slow", "lost"]


class View(NamedTuple):
    health: Health = "connecting"
    # By `Session.key`. Never changed once it is here.
    rows: Mapping[str, Session] = {}
    problem: str = ""


class _Envelope(msgspec.Struct):
    event: str
    protocol: int = 0
    now: Moment = 0


_envelope = msgspec.json.Decoder(_Envelope).decode
_row = msgspec.json.Decoder(Row).decode
_UNREADABLE = (msgspec.MsgspecError, ValueError, OverflowError, RecursionError)


class Stream:
    """What one connection has said so far."""

    def __init__(self, name: str) -> None:
        self.rows: dict[str, Session] = {}
        self.greeted = self.synced = self.has_news = False
        self.skipped = False
        self._name = name
        self._skew = 0.0
        self._partial = b""

    def feed(self, data: bytes) -> bool:
        """Returns whether any of it came from orbit. Raises OrbitError if it cannot go on."""
        *lines, self._partial = (self._partial + data).split(b"\n")
        understood = [self._take(line) for line in lines]
        if len(self._partial) > MAX_LINE_BYTES:
            raise OrbitError("it sent a line of over 1 MB")
        if len(self.rows) > MAX_ROWS:
            raise OrbitError(f"it sent over {MAX_ROWS:,} sessions")
        return any(understood)

    def _take(self, line: bytes) -> bool:
        try:
            envelope = _envelope(line)
            if envelope.event == "hello":
                self._greet(envelope)
            elif self.greeted and envelope.event == "synced":
                self.synced = self.has_news = True
            elif self.greeted and envelope.event in ("present", "changed", "removed"):
                self._apply(envelope.event, session_of(_row(line), self._name, self._skew))
        except _UNREADABLE:
            self._skip()
            return False
        return self.greeted

    def _greet(self, hello: _Envelope) -> None:
        if hello.protocol != PROTOCOL:
            raise OrbitError("its orbit is of another version; run `orbit update` on both")
        skew = time.time() - hello.now
        self.greeted, self._skew = True, round(skew) if abs(skew) > _NOTABLE_SKEW else 0

    def _apply(self, event: str, session: Session | None) -> None:
        if session is None:
            self._skip()
        elif event == "removed":
            self.rows.pop(session.key, None)
        else:
            self.rows[session.key] = session
        self.has_news = True

    def _skip(self) -> None:
        # What comes before the greeting is from the account's rc files.
        if self.greeted and not self.skipped:
            self.skipped = self.has_news = True


class Link:
    def __init__(self, name: str, host: Host) -> None:
        self.name = name
        # Replaced whole, so any thread may read it.
        self.view = View()
        # Set once the first try has brought the rows or failed.
        self.answered = threading.Event()
        self._host = host
        self._call: Call | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._keep_up, name=f"host {name}", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        if call := self._call:
            call.end()

    def _keep_up(self) -> None:
        delay = FIRST_RETRY
        while not self._closed.is_set():
            began = time.monotonic()
            try:
                self._follow()
            except (OrbitError, OSError) as error:
                if self.view.health != "lost" and time.monotonic() - began > HELD_FOR:
                    delay = FIRST_RETRY
                self.view = View("lost", self.view.rows, str(error))
            self.answered.set()
            # Hosts that were lost together do not all come back in the same instant.
            self._closed.wait(delay * random.uniform(0.8, 1.2))
            delay = min(2 * delay, LAST_RETRY)

    def _follow(self) -> None:
        stream, heard = Stream(self.name), time.monotonic()
        with Call(self.name, self._host, ["watch", "--relay"]) as self._call:
            while not self._closed.is_set():
                if (data := self._call.read(BEAT_SECONDS / 2)) is None:
                    raise OrbitError(self._call.failure())
                heard = time.monotonic() if stream.feed(data) else heard
                silence = time.monotonic() - heard
                if silence > LOST_AFTER:
                    raise OrbitError(f"no answer for {LOST_AFTER:g} s")
                self._publish(stream, "slow" if silence > SLOW_AFTER else "live")

    def _publish(self, stream: Stream, health: Health) -> None:
        if not stream.synced:
            if health == "slow" and self.view.health == "connecting":
                self.view = View(health)
        elif stream.has_news or health != self.view.health:
            stream.has_news = False
            problem = "some of its sessions cannot be read; run `orbit update` on both"
            self.view = View(health, dict(stream.rows), problem if stream.skipped else "")
            self.answered.set()
