"""When the user last looked at each session: what came after that is unread."""

from orbit import paths
from orbit.records import documents

VERSION = 1
# Only a session that is still open can be unread, so old entries can go.
KEPT = 1000


def path() -> str:
    return paths.state("seen.json")


def read() -> dict[str, float]:
    return _entries(documents.read(path(), VERSION))


def mark(session_key: str, moment: float) -> None:
    with documents.editing(path(), VERSION) as document:
        seen = _entries(document)
        seen[session_key] = max(moment, seen.pop(session_key, 0))
        document["seen"] = dict(list(seen.items())[-KEPT:])


def _entries(document: documents.Document) -> dict[str, float]:
    seen = document.get("seen")
    entries = seen.items() if isinstance(seen, dict) else ()
    return {key: moment for key, moment in entries if isinstance(moment, int | float)}
