"""One drive loop for each wave. The kernel frees the lease however its holder ends."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from orbit import processes
from orbit.errors import OrbitError
from orbit.files import create_private, stamp
from orbit.records.waves import Receipt


def _path(receipt: Receipt) -> str:
    return os.path.join(receipt.folder, "loop.lease")


def _holder(receipt: Receipt) -> str:
    try:
        with open(_path(receipt), encoding="ascii") as file:
            return file.read()
    except (OSError, ValueError):
        return ""


def is_held(receipt: Receipt) -> bool:
    """Found without taking the lock, which could turn away a loop that is starting."""
    holder = _holder(receipt)
    return holder.isdigit() and processes.has_open(int(holder), _path(receipt))


@contextmanager
def holding(receipt: Receipt) -> Iterator[Callable[[], bool]]:
    """Yields a check that the lease is still this process's: a purge deletes it."""
    lease = create_private(_path(receipt))
    try:
        try:
            fcntl.flock(lease, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OrbitError(
                f"process {_holder(receipt)} is already driving {receipt.session_name}"
            ) from None
        os.ftruncate(lease, 0)
        os.write(lease, str(os.getpid()).encode())
        mine = stamp(_path(receipt))
        yield lambda: stamp(_path(receipt)) == mine
    finally:
        os.close(lease)
