"""Copies of pinned sessions' transcripts, for when their agent deletes its own.

A session's folder mirrors its store's layout, so the index reads a copy as it does the original.
"""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader

from orbit import paths
from orbit.agents.contract.store import Walk, store
from orbit.errors import OrbitError
from orbit.files import create_private, names_in, open_regular, stamp
from orbit.records import marks

COMPARED_BYTES = 4096
CHUNK_BYTES = 1 << 20


def folder(session_id: str) -> str:
    # An id comes from an agent's files, and may hold anything.
    return paths.state("kept", session_id.encode().hex())


def names(session_id: str) -> list[str]:
    """Its copies' paths, which are also the originals' within their store."""
    top = folder(session_id)
    found = ((at, name) for at, _, files in os.walk(top) for name in files if name[-4:] != ".tmp")
    return [f"{at}/{name}"[len(top) + 1 :] for at, name in found]


def with_stand_ins(agent: str, discovered: Iterable[str]) -> Iterable[str]:
    """An agent's files, and the copies of those that are gone."""
    if not names_in(paths.state("kept")):
        return discovered
    files, root = list(discovered), store(agent).root()
    try:
        pinned = [key for key, m in marks.load().items() if m.pinned and m[:2] == (agent, root)]
    except OrbitError:
        # The listing reports it.
        return files
    copies = [f"{folder(key)}/{name}" for key in pinned for name in _lost(key, root, files)]
    return files + [copy for copy in copies if not os.path.basename(copy).startswith(".")]


def is_superseded(agent: str, path: str) -> bool:
    """Whether this is a copy whose original is back in its store."""
    within = path.removeprefix(f"{paths.state('kept')}/")
    return within != path and os.path.exists(f"{store(agent).root()}/{within.partition('/')[2]}")


def _lost(session_id: str, root: str, files: list[str]) -> Iterator[str]:
    for name in names(session_id):
        if not os.path.exists(f"{root}/{name}"):
            same = _same_file(session_id, name)
            if not any(file.endswith(same) and os.path.exists(file) for file in files):
                yield name


def _same_file(session_id: str, name: str) -> tuple[str, ...]:
    """How a file's path ends, wherever its agent has moved it, packed it or made it lines."""
    path = f"/{name}".removesuffix(".zst")
    tail = path[path.rfind("/", 0, path.find(session_id) if session_id in path else None) :]
    return tail, f"{tail}.zst", *([f"{tail}l"] if tail.endswith(".json") else [])


def refresh(session_id: str, root: str, originals: Iterable[str]) -> None:
    """Bring the copies up to date with these files. One whose original is gone stays."""
    top = folder(session_id)
    for original in originals:
        copy, now = top + original.removeprefix(root), stamp(original)
        # An emptied file is no reason to lose the conversation.
        if not (original.startswith(f"{root}/") and now and now[0]):
            continue
        if (before := stamp(copy)) and before[:2] == now[:2]:
            continue
        failure = f"cannot keep a copy of {paths.tilde(original)}"
        with _locked(failure), suppress(FileNotFoundError), open_regular(original) as source:
            if not ((mark := marks.load().get(session_id)) and mark.pinned):
                # It was unpinned while this waited for the lock.
                return
            _update(source, copy)
            for name in names(session_id):
                if f"{top}/{name}" != copy and copy.endswith(_same_file(session_id, name)):
                    os.unlink(f"{top}/{name}")


def is_only_copy(session_id: str) -> bool:
    return bool(_to_restore(session_id))


def put_back(session_id: str) -> None:
    """Restore the files that an agent has deleted, so that it can resume. None is overwritten."""
    for copy, original in _to_restore(session_id):
        with _locked("cannot put the kept transcript back"), open_regular(copy) as source:
            # It is dated now, or the agent's next clean-up would delete it again.
            if not os.path.exists(original):
                _write(source, original)


def _to_restore(session_id: str) -> list[tuple[str, str]]:
    top = folder(session_id)
    if not os.path.isdir(top) or not (mark := marks.load().get(session_id)):
        return []
    lost = _lost(session_id, mark.store, list(store(mark.agent).discover(Walk())))
    return [(f"{top}/{name}", f"{mark.store}/{name}") for name in lost]


def unpin(session_id: str, place: marks.Mark) -> None:
    """The copies go before the pin does, so that a crash leaves none that nothing accounts for."""
    from shutil import rmtree

    with _locked("cannot delete the kept transcript"):
        # Marks that cannot be changed must not cost the copies.
        marks.change(session_id, place)
        with suppress(FileNotFoundError):
            rmtree(folder(session_id))
        marks.change(session_id, place, pinned=False)


def _update(source: BufferedReader, copy: str) -> None:
    status, size = os.fstat(source.fileno()), (stamp(copy) or (0,))[0]
    if 0 < size < status.st_size and _starts_with(source, copy, size):
        with open(copy, "ab") as target:
            source.seek(size)
            target.writelines(iter(lambda: source.read(CHUNK_BYTES), b""))
    else:
        source.seek(0)
        _write(source, copy)
    # Its size and time then tell whether the original has changed.
    os.utime(copy, ns=(status.st_mtime_ns, status.st_mtime_ns))


def _starts_with(source: BufferedReader, copy: str, size: int) -> bool:
    length = min(size, COMPARED_BYTES)
    with open_regular(copy) as kept:
        return all(
            os.pread(source.fileno(), length, at) == os.pread(kept.fileno(), length, at)
            for at in (0, size - length)
        )


def _write(source: BufferedReader, path: str) -> None:
    # The lock is held, so one name will do, and what a crash left under it is written over.
    temporary = f"{os.path.dirname(path)}/.orbit.tmp"
    try:
        with open(create_private(temporary), "wb") as target:
            target.truncate(0)
            target.writelines(iter(lambda: source.read(CHUNK_BYTES), b""))
            target.flush()
            os.fsync(target.fileno())
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


@contextmanager
def _locked(failure: str) -> Iterator[None]:
    try:
        with open(create_private(paths.state("kept.lock")), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    except OSError as error:
        raise OrbitError(f"{failure}: {error.strerror}") from None
