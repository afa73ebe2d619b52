"""The client's side of JSON-RPC, over a headless agent's line."""

from collections.abc import Callable
from itertools import count

from orbit.agents.contract.headless import Failed, Line, Message

METHOD_NOT_FOUND = -32601


class Client:
    def __init__(self, line: Line, handle: Callable[[str, Message, Message], None]) -> None:
        """`handle` gets the method, the parameters and the whole of what the agent sends."""
        self._line = line
        self._handle = handle
        self._numbers = count(1)

    def call(self, method: str, **parameters: object) -> Message:
        """The result, with everything that arrives before it handled."""
        number = self.post(method, **parameters)
        while (message := self.step()).get("id") != number or "method" in message:
            pass
        if error := message.get("error"):
            details = error.get("data") or {}
            more = details.get("details") if isinstance(details, dict) else details
            raise Failed(": ".join(str(part) for part in (error.get("message"), more) if part))
        return message.get("result") or {}

    def post(self, method: str, **parameters: object) -> int:
        """Make a request without waiting for its result."""
        number = next(self._numbers)
        self._send(id=number, method=method, params=parameters)
        return number

    def notify(self, method: str, **parameters: object) -> None:
        self._send(method=method, params=parameters)

    def answer(self, request: Message, **result: object) -> None:
        self._send(id=request["id"], result=result)

    def decline(self, request: Message) -> None:
        """Answer a request for a service that orbit never offered."""
        self._send(id=request["id"], error={"code": METHOD_NOT_FOUND, "message": "not supported"})

    def step(self) -> Message:
        message = self._line.receive()
        if "method" in message:
            self._handle(message["method"], message.get("params") or {}, message)
        return message

    def _send(self, **fields: object) -> None:
        self._line.send({"jsonrpc": "2.0", **fields})
