"""First prompts that no agent has received yet, a document each. One on its way is locked."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from orbit import paths
from orbit.errors import OrbitError
from orbit.files import create_private, names_in, open_regular
from orbit.records import documents

VERSION = 1


class Draft(NamedTuple):
    agent: str
    directory: str
    text: str


@contextmanager
def held(draft: Draft) -> Iterator[tuple[str, int]]:
    """A new draft's path, and a descriptor that keeps it locked while any process has it open.

    If the body fails, the caller still has the text, and the draft goes.
    """
    path = paths.state("drafts", f"{time.time_ns()}-{os.getpid()}.json")
    with open(create_private(path), "ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(documents.encoded(VERSION, draft._asdict()))
            file.flush()
            yield path, file.fileno()
        except BaseException:
            os.unlink(path)
            raise


def read(path: str) -> Draft:
    document = documents.read(path, VERSION)
    if not all(isinstance(document.get(name), str) for name in Draft._fields):
        raise OrbitError(f"{path} is missing or damaged")
    return Draft(*(document[name] for name in Draft._fields))


def recover() -> Draft | None:
    """Remove and return the newest one that is no longer on its way."""
    for name in sorted(names_in(paths.state("drafts")), reverse=True):
        path = paths.state("drafts", name)
        with suppress(OSError, OrbitError), open_regular(path) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            draft = read(path)
            os.unlink(path)
            return draft
    return None
