"""First prompts that no agent has received yet, a file each. One on its way is locked."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from orbit import paths
from orbit.files import create_private, names_in, open_regular


@contextmanager
def held(text: str) -> Iterator[tuple[str, int]]:
    """A new draft's path, and a descriptor that keeps it locked while any process has it open.

    If the body fails, the caller still has the text, and the draft goes.
    """
    path = paths.state("drafts", f"{time.time_ns()}-{os.getpid()}")
    with open(create_private(path), "ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(os.fsencode(text))
            file.flush()
            yield path, file.fileno()
        except BaseException:
            os.unlink(path)
            raise


def read(path: str) -> str:
    with open_regular(path) as file:
        return os.fsdecode(file.read())


def take() -> str:
    """Remove and return the newest one that is no longer on its way, if there is one."""
    for name in sorted(names_in(paths.state("drafts")), reverse=True):
        path = paths.state("drafts", name)
        with suppress(OSError), open_regular(path) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if text := os.fsdecode(file.read()):
                os.unlink(path)
                return text
    return ""
