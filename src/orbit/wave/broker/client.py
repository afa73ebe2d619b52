"""Read from a broker over HTTP: orbit's own, or any other that speaks the protocol."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from orbit.records.rosters import Json


class Client:
    """Keeps its connection between requests. Use it from one thread.

    urllib is not used, as it would hand the URL and its secret to a proxy in the environment.
    """

    def __init__(self, url: str, timeout: float) -> None:
        self.url, self._timeout = url, timeout
        self._connection: HTTPConnection | None = None

    def get(self, path: str) -> bytes | None:
        """The answer to a GET; None if there is no good one."""
        try:
            parts = urlsplit(self.url)
            self._connection = self._connection or HTTPConnection(
                parts.hostname or "", parts.port, timeout=self._timeout
            )
            self._connection.request("GET", parts.path.rstrip("/") + path)
            response = self._connection.getresponse()
            body = response.read()
        except (OSError, HTTPException, ValueError):
            self.close()
            return None
        return body if response.status == 200 else None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


def get(url: str, path: str, timeout: float) -> bytes | None:
    with closing(Client(url, timeout)) as client:
        return client.get(path)


def probe(url: str, timeout: float = 2) -> Json | None:
    """A broker's `/status`; None if no broker answers there."""
    try:
        answer = json.loads(get(url, "/status", timeout) or b"")
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) and answer.get("git_paw") is True else None
