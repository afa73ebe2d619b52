"""A control-mode client: commands with no process each, and word of what happens."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import cast

from orbit.tmux import server
from orbit.tmux.server import Command, NoServer, TmuxError

Reply = list[bytes]

_PLAIN = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.,:/@%= ")
_QUOTED = [chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in range(256)]


def encode(command: Command) -> bytes:
    """One command as a line for tmux's parser, in which no word can be anything but text."""
    words = (
        "".join([_QUOTED[byte] for byte in word.encode(errors="surrogateescape")])
        for word in command
    )
    return " ".join([f'"{word}"' for word in words]).encode() + b"\n"


class ControlClient(asyncio.SubprocessProtocol):
    """`notify(name, rest)` gets each notification, such as ("%pause", b"%3").

    The last is always "%exit". The client has no size of its own, so it resizes nothing.
    """

    def __init__(self, notify: Callable[[str, bytes], None]) -> None:
        self.closed = False
        self._notify = notify
        self._unfinished = b""
        self._waiting: deque[asyncio.Future[Reply] | None] = deque()
        # The fields of the open block's `%begin`, and its lines so far.
        self._block: bytes | None = None
        self._lines: Reply = []

    @classmethod
    async def attach(cls, notify: Callable[[str, bytes], None]) -> "ControlClient":
        """It joins any session: naming a pane would select it for everyone who is attached."""
        # -N: never start a server. -E: leave the session's environment alone.
        # pause-after: a client that stops reading would otherwise freeze the pane's program.
        argv = [*server.CLIENT, "-N", "-C", "attach-session", "-E", "-f", "pause-after=1"]
        try:
            _, client = await asyncio.get_running_loop().subprocess_exec(
                lambda: cls(notify), *argv, stderr=asyncio.subprocess.DEVNULL
            )
        except FileNotFoundError:
            raise TmuxError(f"tmux is not installed; {server.INSTALL}") from None
        return client

    def send(self, *commands: Command) -> None:
        """Run commands whose replies do not matter. Replies are matched by their order, so no
        command may run another, as `if-shell` does."""
        self._write(commands, [None] * len(commands))

    async def ask(self, *commands: Command) -> list[Reply]:
        """The lines that each command prints. Raises TmuxError if any of them fails."""
        if self.closed:
            raise NoServer("tmux has gone")
        loop = asyncio.get_running_loop()
        replies: list[asyncio.Future[Reply]] = [loop.create_future() for _ in commands]
        self._write(commands, list(replies))
        return await asyncio.gather(*replies)

    def finish(self) -> None:
        """Leave once the commands already sent have run."""
        self._notify = lambda *_: None
        self.send(["detach-client"])

    def close(self) -> None:
        self._transport.close()
        self._end()

    def _write(
        self, commands: tuple[Command, ...], replies: list[asyncio.Future[Reply] | None]
    ) -> None:
        if not self.closed:
            self._waiting += replies
            # One command a line: after a failure, tmux answers no more of the same line.
            self._input.write(b"".join(map(encode, commands)))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._input = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        *lines, self._unfinished = (self._unfinished + cast(bytes, data)).split(b"\n")
        for line in lines:
            if self.closed:
                return
            if self._block is not None:
                self._read_reply(line)
                continue
            name, _, rest = line.partition(b" ")
            if name == b"%begin":
                self._block, self._lines = rest, []
            elif name == b"%exit":
                self.close()
            else:
                self._notify(name.decode(errors="replace"), rest)

    def _read_reply(self, line: bytes) -> None:
        # A screen can show the text `%end`, so only the block's own fields end it.
        name, _, fields = line.partition(b" ")
        if fields != self._block or name not in (b"%end", b"%error"):
            self._lines.append(line)
            return
        self._block = None
        # A last field of 0 marks a command that was not ours, such as the attach itself.
        reply = self._waiting.popleft() if self._waiting and fields.endswith(b" 1") else None
        if reply is None or reply.done():
            return
        if name == b"%end":
            reply.set_result(self._lines)
        else:
            complaint = b" ".join(self._lines).decode(errors="replace")
            reply.set_exception(TmuxError(f"tmux: {complaint}"))

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.close()

    def _end(self) -> None:
        if self.closed:
            return
        self.closed = True
        for reply in self._waiting:
            if reply is not None and not reply.done():
                reply.set_exception(NoServer("tmux has gone"))
        self._waiting.clear()
        self._notify("%exit", b"")
