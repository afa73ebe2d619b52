"""Follow one pane's screen and type into it, through one control client.

Output is only a signal that the screen is out of date. The pane is paused until the next frame is
due, so a flood costs no more than a trickle, and its program is never held up.
"""

import asyncio
import contextlib
import os
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from orbit.errors import OrbitError
from orbit.tmux import keyboard, layout
from orbit.tmux.control import ControlClient
from orbit.tmux.server import Command, NoServer, TmuxError
from orbit.ui.live.frame import FORMAT, Frame

# The pause between frames starts again from SHORTEST at each key, and doubles up to LONGEST.
SHORTEST, LONGEST = 0.002, 0.05
STALLED_AFTER = 2.0
# `send-keys` takes 60 ms for a kilobyte, so more than this goes through a buffer.
MOST_KEYS = 64


class _Paste(NamedTuple):
    data: bytes


class Mirror:
    """`on_frame` gets each new screen. `on_trouble` gets a complaint, or None once it is over.
    `on_lost` is told that the pane, or the whole server, has gone."""

    def __init__(
        self,
        on_frame: Callable[[Frame], None],
        on_trouble: Callable[[str | None], None],
        on_lost: Callable[[], None],
    ) -> None:
        self.pane: str | None = None
        self.frame: Frame | None = None
        # How many lines back in the pane's history the view is.
        self.scrolled = 0
        self._on_frame, self._on_trouble, self._on_lost = on_frame, on_trouble, on_lost
        self._client: ControlClient | None = None
        self._connecting = asyncio.Lock()
        self._outdated, self._hurry = asyncio.Event(), asyncio.Event()
        self._pause = SHORTEST
        self._paused: set[str] = set()
        # A pane that `fit` zoomed, and the size that its window had.
        self._unzoomed: tuple[str, int, int] | None = None
        self._watcher: asyncio.Task[None] | None = None
        # Input that waits behind a paste, or for the client. Each has the pane that it is for.
        self._backlog: deque[tuple[str, bytes | str | _Paste]] = deque()
        self._sender: asyncio.Task[None] | None = None

    def show(self, pane: str | None) -> None:
        if pane == self.pane:
            return
        self.unzoom()
        self.pane, self.frame, self.scrolled = pane, None, 0
        if self._watcher:
            self._watcher.cancel()
        self._watcher = asyncio.create_task(self._watch(pane)) if pane else None
        if not pane:
            self._hang_up_if_idle()

    def close(self) -> None:
        self.show(None)
        if self._client:
            self._client.close()

    def send(self, keys: bytes | str) -> None:
        """Type bytes, or one key by its tmux name."""
        self._queue(keys)

    def paste(self, data: bytes) -> None:
        self._queue(_Paste(data))

    def scroll(self, lines: int) -> None:
        if self.frame:
            self.scrolled = max(0, min(self.scrolled + lines, self.frame.history))
            self._refresh_now()

    def fit(self, width: int, height: int, zoom: bool) -> None:
        """Resize the pane. One that shares its window is resized only by `zoom`, until `unzoom`."""
        frame, pane = self.frame, self.pane
        if not (frame and pane and self._client) or frame.is_attached:
            return
        if (frame.width, frame.height) == (width, height) or (
            frame.panes_in_window > 1 and not zoom
        ):
            return
        self._client.send(*layout.fit_commands(pane, width, height))
        if frame.panes_in_window > 1:
            self._client.send(*layout.zoom_commands(pane, True))
            self._unzoomed = self._unzoomed or (pane, frame.window_width, frame.window_height)
        self._refresh_now()

    def unzoom(self) -> None:
        if self._unzoomed and self._client and not (self.frame and self.frame.is_attached):
            self._client.send(*layout.zoom_commands(self._unzoomed[0], False))
            self._client.send(*layout.fit_commands(*self._unzoomed))
            self._refresh_now()
        self._unzoomed = None

    # Frames.

    async def _watch(self, pane: str) -> None:
        try:
            client = await self._connect()
            session = None
            while True:
                self._outdated.clear()
                self._hurry.clear()
                self.frame = await self._capture(client, pane)
                if self.frame.session_id != session:
                    # A client hears only of its own session's output. Naming the pane here would
                    # select it for everyone who is attached.
                    session = self.frame.session_id
                    client.send(["switch-client", "-E", "-t", session])
                    self._outdated.set()
                self._on_frame(self.frame)
                pause, self._pause = self._pause, min(2 * self._pause, LONGEST)
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await self._hurry.wait()
                await self._outdated.wait()
        except (TmuxError, ValueError):
            self.pane = self.frame = self._watcher = self._unzoomed = None
            self._hang_up_if_idle()
            self._on_lost()

    async def _connect(self) -> ControlClient:
        async with self._connecting:
            if self._client is None or self._client.closed:
                self._paused.clear()
                self._client = await ControlClient.attach(self._notified)
            return self._client

    async def _capture(self, client: ControlClient, pane: str) -> Frame:
        capture = ["capture-pane", "-p", "-e", "-N", "-t", pane]
        if self.scrolled and self.frame:
            capture += ["-S", str(-self.scrolled), "-E", str(self.frame.height - 1 - self.scrolled)]
        # Continuing first means that whatever the capture misses is announced.
        self._paused.discard(pane)
        client.send(["refresh-client", "-A", f"{pane}:continue"])
        (facts,), rows = await self._ask(client, ["display", "-p", "-t", pane, FORMAT], capture)
        return Frame.parse(facts, rows)

    async def _ask(self, client: ControlClient, *commands: Command) -> list[list[bytes]]:
        loop, stalled = asyncio.get_running_loop(), "tmux is not answering"
        alarm = loop.call_later(STALLED_AFTER, self._on_trouble, stalled)
        try:
            return await client.ask(*commands)
        finally:
            alarm.cancel()
            if loop.time() >= alarm.when():
                self._on_trouble(None)

    def _notified(self, name: str, rest: bytes) -> None:
        if name in ("%output", "%extended-output", "%pause"):
            pane = rest[:16].partition(b" ")[0].decode(errors="replace")
            if pane not in self._paused and self._client:
                self._paused.add(pane)
                self._client.send(["refresh-client", "-A", f"{pane}:pause"])
            if pane != self.pane:
                return
        # Anything else may be a new size, a terminal that came or went, or the pane's end.
        self._outdated.set()

    def _refresh_now(self) -> None:
        self._pause = SHORTEST
        self._outdated.set()
        self._hurry.set()

    # Input.

    def _queue(self, item: bytes | str | _Paste) -> None:
        if not self.pane:
            return
        if self.scrolled:
            self.scroll(-self.scrolled)
        self._pause = SHORTEST
        self._hurry.set()
        last = self._backlog[-1] if self._backlog else None
        if last and last[0] == self.pane and type(last[1]) is bytes and type(item) is bytes:
            self._backlog[-1] = self.pane, last[1] + item
        else:
            self._backlog.append((self.pane, item))
        self._sender = self._sender or asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        try:
            while self._backlog:
                pane, item = self._backlog.popleft()
                client = await self._connect()
                if isinstance(item, _Paste):
                    # It goes by another client, which must not overtake this one.
                    await client.ask(["display", "-p", ""])
                    await asyncio.to_thread(keyboard.paste, pane, item.data)
                else:
                    client.send(["copy-mode", "-q", "-t", pane], *_typing(pane, item))
        except OrbitError as error:
            # Whatever follows would arrive without what it follows.
            self._backlog.clear()
            if not isinstance(error, NoServer):
                self._on_trouble(f"the paste did not arrive: {error}")
        finally:
            self._sender = None
            self._hang_up_if_idle()

    def _hang_up_if_idle(self) -> None:
        if self._client and not self.pane and not self._sender:
            client, self._client = self._client, None
            client.finish()


def _typing(pane: str, keys: bytes | str) -> list[Command]:
    if isinstance(keys, str):
        return [["send-keys", "-t", pane, keys]]
    if len(keys) <= MOST_KEYS or b"\0" in keys:
        # tmux limits the words in a command.
        parts = (keys[at : at + MOST_KEYS] for at in range(0, len(keys), MOST_KEYS))
        return [["send-keys", "-t", pane, "-H", *part.hex(" ").split()] for part in parts]
    buffer = f"orbit-{os.urandom(6).hex()}"
    return [
        ["set-buffer", "-b", buffer, "--", keys.decode(errors="surrogateescape")],
        ["paste-buffer", "-r", "-d", "-b", buffer, "-t", pane],
    ]
