"""What the parts of a host share: the wave, its journal, and news of every change to it."""

import asyncio
import contextlib
import os
import sys
import time

from orbit.errors import OrbitError
from orbit.model import Session
from orbit.records.journals import Journal
from orbit.records.waves import Receipt
from orbit.text import one_line
from orbit.wave.broker.protocol import Message
from orbit.wave.broker.publish import publishing
from orbit.wave.config.settings import WaveConfig

# A request takes this many turns of the event loop to get from its socket to its handler.
_LINGER_TURNS = 3
_MAX_BATCH = 256


class Hub:
    def __init__(self, receipt: Receipt, config: WaveConfig, journal: Journal) -> None:
        self.receipt, self.config, self.journal = receipt, config, journal
        self.started = time.monotonic()
        # Each agent's session, where orbit can read its CLI, and when mail was last typed there.
        self.sessions: dict[str, Session] = {}
        self.typed_at: dict[str, float] = {}
        self.closing = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._news = asyncio.Event()
        self._batch: list[tuple[Message, asyncio.Future[None]]] = []
        self._complaints: dict[str, str] = {}
        with contextlib.suppress(FileExistsError):
            os.mkfifo(journal.bell_path, 0o600)
        # Opened to write as well, or it would read as closed between two ringers.
        self._bell = os.open(journal.bell_path, os.O_RDWR | os.O_NONBLOCK)
        self._loop.add_reader(self._bell, self._answer_bell)

    def close(self) -> None:
        self.closing.set()
        self.announce()

    def _answer_bell(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(self._bell, 65536)
        self.announce()

    def announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    async def news(self, rest: float, timeout: float) -> None:
        """Wait until any process writes the journal, or for `timeout`, but at least for `rest`."""
        # Taken first, so that news during the rest is not missed.
        news = self._news
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await asyncio.sleep(rest)
                await news.wait()

    def publish(self, message: Message) -> asyncio.Future[None]:
        """Done once the message is on disk. Those that arrive together share one write."""
        if not self._batch:
            self._loop.call_soon(self._gather, 1, _LINGER_TURNS)
        stored = self._loop.create_future()
        self._batch.append((message, stored))
        return stored

    def _gather(self, size: int, turns_left: int) -> None:
        """Hold the write back while requests that have already arrived are still being read."""
        if len(self._batch) >= _MAX_BATCH or (len(self._batch) == size and not turns_left):
            return self._store_batch()
        turns_left = turns_left - 1 if len(self._batch) == size else _LINGER_TURNS
        self._loop.call_soon(self._gather, len(self._batch), turns_left)
        return None

    def _store_batch(self) -> None:
        batch, self._batch = self._batch, []
        failure = None
        try:
            with publishing(self.journal) as transaction:
                for message, _ in batch:
                    transaction.publish(message)
        except Exception as error:
            failure = error
        for _, stored in batch:
            if stored.done():
                continue
            if failure:
                stored.set_exception(failure)
            else:
                stored.set_result(None)

    def complain(self, topic: str, error: OrbitError | OSError | str) -> None:
        """Say what is wrong in the host's window, but not over and over."""
        if self._complaints.get(topic) != str(error):
            self._complaints[topic] = str(error)
            say(f"{topic}: {error}")


def say(line: str) -> None:
    # The terminal may be gone already.
    with contextlib.suppress(OSError):
        os.write(sys.stderr.fileno(), f"{time.strftime('%T')} {one_line(line, 1000)}\n".encode())
