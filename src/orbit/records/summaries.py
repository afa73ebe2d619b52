"""Stored summaries, a document for each session. They cost money, so they are not in the cache."""

import os
from contextlib import suppress
from typing import NamedTuple

from orbit import paths
from orbit.errors import OrbitError
from orbit.files import names_in
from orbit.records import documents

VERSION = 1


class Summary(NamedTuple):
    text: str
    # How many of the session's messages it has seen, and a checksum of the last of them.
    covers: int
    checksum: int
    # How often it was updated from itself since it was last written from the conversation.
    updates: int
    written: float
    # Where its session was, so that it goes when the session does.
    store: str
    transcript: str


def folder() -> str:
    return paths.state("summaries")


def _path(session_id: str) -> str:
    # An id comes from an agent's files, and may hold anything.
    return f"{folder()}/{session_id.encode().hex()}.json"


def summarised() -> set[str]:
    """The ids of the sessions that have one."""
    ids = set()
    for name in names_in(folder()):
        with suppress(ValueError):
            ids.add(bytes.fromhex(name.removesuffix(".json")).decode())
    return ids


def load(session_id: str) -> Summary | None:
    """Raises OrbitError if it is there and cannot be used."""
    document = documents.read(_path(session_id), VERSION)
    if not document:
        return None
    fields = Summary.__annotations__.items()
    if not all(isinstance(document.get(name), kind) for name, kind in fields):
        raise OrbitError(f"{_path(session_id)} is damaged; repair it or move it away")
    return Summary(*(document[name] for name in Summary._fields))


def save(session_id: str, summary: Summary) -> None:
    documents.write(_path(session_id), VERSION, summary._asdict())


def delete(session_id: str) -> None:
    with suppress(OSError):
        os.unlink(_path(session_id))
