"""Read from a broker over HTTP: orbit's own, or any other that speaks the protocol."""

import json
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from orbit.records.rosters import Json


def get(url: str, path: str, timeout: float) -> bytes | None:
    """The answer to a GET; None if there is no good one.

    urllib is not used, as it would hand the URL and its secret to a proxy in the environment.
    """
    try:
        parts = urlsplit(url)
        connection = HTTPConnection(parts.hostname or "", parts.port, timeout=timeout)
        try:
            connection.request("GET", parts.path.rstrip("/") + path)
            response = connection.getresponse()
            return response.read() if response.status == 200 else None
        finally:
            connection.close()
    except (OSError, HTTPException, ValueError):
        return None


def probe(url: str, timeout: float = 2) -> Json | None:
    """A broker's `/status`; None if no broker answers there."""
    try:
        answer = json.loads(get(url, "/status", timeout) or b"")
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) and answer.get("git_paw") is True else None
