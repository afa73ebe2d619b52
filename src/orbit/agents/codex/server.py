"""A client of Codex's shared background server, which speaks JSON-RPC over a WebSocket.

orbit never starts that server, and never answers its requests. Connect only once it holds a
session: the first client of a fresh server is recorded as the origin of the user's later ones.
"""

import json
import os
import select
import socket
from itertools import count
from typing import Any

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.uri import parse_uri

from orbit import __version__

TIMEOUT = 2.0
_NEWS = {"thread/status/changed", "thread/started", "thread/closed", "thread/name/updated"}


class Refused(Exception):
    """The server answered a request with an error."""


class Connection:
    """Raises OSError once the server is gone or silent."""

    def __init__(self, path: str) -> None:
        self._protocol = ClientProtocol(parse_uri("ws://localhost/"), max_size=64 << 20)
        self._numbers = count(1)
        self._fragments = b""
        self._news = False
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.settimeout(TIMEOUT)
            # The link's own path can be too long for a socket address.
            self._socket.connect(os.path.realpath(path))
            self._protocol.send_request(self._protocol.connect())
            self._flush()
            while self._protocol.state is State.CONNECTING:
                self._receive()
            self.request("initialize", clientInfo={"name": "orbit", "version": __version__})
            self._send({"method": "initialized"})
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._socket.close()

    def request(self, method: str, **parameters: object) -> dict[str, Any]:
        number = next(self._numbers)
        self._send({"id": number, "method": method, "params": parameters})
        while True:
            for message in self._receive():
                if message.get("id") == number and "method" not in message:
                    if "error" in message:
                        raise Refused(str(message["error"]))
                    return dict(message.get("result") or {})

    def has_news(self) -> bool:
        """Whether a session has changed since this was last asked."""
        while select.select([self._socket], [], [], 0)[0]:
            self._receive()
        news, self._news = self._news, False
        return news

    def _send(self, message: dict[str, object]) -> None:
        if self._protocol.state is not State.OPEN:
            raise ConnectionResetError("Codex's server closed the connection")
        self._protocol.send_text(json.dumps(message).encode())
        self._flush()

    def _flush(self) -> None:
        self._socket.sendall(b"".join(self._protocol.data_to_send()))

    def _receive(self) -> list[dict[str, Any]]:
        data = self._socket.recv(1 << 16)
        self._protocol.receive_data(data)
        if not data or self._protocol.handshake_exc or self._protocol.parser_exc:
            raise ConnectionResetError("Codex's server closed the connection")
        self._flush()
        messages = []
        for frame in self._protocol.events_received():
            if isinstance(frame, Frame) and frame.opcode in (Opcode.TEXT, Opcode.CONT):
                self._fragments += frame.data
                if frame.fin:
                    messages.append(json.loads(self._fragments))
                    self._fragments = b""
        self._news = self._news or any(message.get("method") in _NEWS for message in messages)
        return messages
