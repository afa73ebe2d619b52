"""The ids that sessions have outgrown. A script may still hold one, so they keep working."""

import contextlib
import os

from orbit import paths
from orbit.errors import OrbitError
from orbit.files import names_in, stamp
from orbit.records import documents

VERSION = 1
# Each dispatch may add one, so the oldest have to go.
KEPT = 1000


def _document(old: str) -> str:
    return paths.state("aliases", f"{os.path.basename(old)}.json")


def add(old: str, new: str) -> None:
    """An id never changes its meaning. The session goes on, even if this cannot be written."""
    if old != new and not os.path.exists(_document(old)):
        with contextlib.suppress(OrbitError, OSError):
            documents.write(_document(old), VERSION, {"id": new})
            _prune()


def _prune() -> None:
    files = [_document(old) for old in starting_with("")]
    if len(files) > KEPT:
        for file in sorted(files, key=lambda file: (stamp(file) or (0, 0))[1])[:-KEPT]:
            os.unlink(file)


def follow(session_id: str) -> str:
    """The id that its session has now."""
    seen = set()
    while session_id not in seen:
        seen.add(session_id)
        with contextlib.suppress(OrbitError):
            session_id = str(documents.read(_document(session_id), VERSION).get("id", session_id))
    return session_id


def starting_with(prefix: str) -> list[str]:
    names = (name for name in names_in(paths.state("aliases")) if name.endswith(".json"))
    return [old for name in names if (old := name.removesuffix(".json")).startswith(prefix)]
