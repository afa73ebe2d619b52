"""Read other programs' files warily, and write orbit's own privately and whole."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader

# What tells one version of a file from the next: size, modification time in ns, inode.
Stamp = tuple[int, int, int]


def stamp(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino


def names_in(folder: str) -> list[str]:
    """The names in a folder that may be missing or closed to us."""
    try:
        return os.listdir(folder)
    except OSError:
        return []


def open_regular(path: str, buffering: int = -1) -> BufferedReader:
    """Open a file to read, without hanging if it turns out to be a FIFO or a device."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return open(descriptor, "rb", buffering=buffering)  # type: ignore[return-value]


def make_folder(path: str) -> str:
    """Create a folder, and the missing ones above it, for this user alone."""
    if not os.path.isdir(path):
        make_folder(os.path.dirname(os.path.abspath(path)))
        os.makedirs(path, mode=0o700, exist_ok=True)
    return path


def create_private(path: str) -> int:
    """Open a file to read and append, creating it for this user alone."""
    make_folder(os.path.dirname(path))
    return os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Wait for, and hold, the lock that the file at `path` stands for."""
    import fcntl

    descriptor = create_private(path)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def write_atomic(path: str, data: bytes, mode: int = 0o600, sync: bool = True) -> None:
    """Replace a file's content so that a crash leaves the old or the new. A symlink is kept.

    Without `sync`, a power cut may leave neither.
    """
    target = os.path.realpath(path)
    folder = make_folder(os.path.dirname(target))
    temporary = os.path.join(folder, f".{os.urandom(8).hex()}.tmp")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if sync:
                os.fsync(descriptor)
        os.replace(temporary, target)
    except BaseException:
        os.unlink(temporary)
        raise
