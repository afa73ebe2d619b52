"""What the user has said about sessions: pinned, hidden or renamed. No agent's store is touched."""

from typing import NamedTuple

from orbit import paths
from orbit.errors import OrbitError
from orbit.records import documents

VERSION = 1


class Mark(NamedTuple):
    # Where the session was when it was marked.
    agent: str
    store: str
    transcript: str
    pinned: bool = False
    hidden: bool = False
    title: str = ""


def path() -> str:
    return paths.state("marks.json")


def load() -> dict[str, Mark]:
    """By session id."""
    return _parse(documents.read(path(), VERSION))


def change(session_id: str, place: Mark, **changes: bool | str) -> None:
    """`place` says where the session is now. A mark that is left saying nothing is dropped."""
    with documents.editing(path(), VERSION) as document:
        marks = _parse(document)
        mark = Mark(*place[:3], *marks.pop(session_id, place)[3:])
        mark = mark._replace(**changes)  # type: ignore[arg-type]
        if mark.pinned or mark.hidden or mark.title:
            marks[session_id] = mark
        document["sessions"] = {key: value._asdict() for key, value in marks.items()}


def _parse(document: documents.Document) -> dict[str, Mark]:
    try:
        marks = {key: Mark(**fields) for key, fields in document.get("sessions", {}).items()}
    except (TypeError, AttributeError):
        marks = None
    kinds = list(Mark.__annotations__.values())
    if marks is None or any(list(map(type, mark)) != kinds for mark in marks.values()):
        raise OrbitError(f"{path()} is damaged; repair it or move it away")
    return marks
