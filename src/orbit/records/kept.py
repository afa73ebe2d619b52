"""Copies of pinned sessions' transcripts, for when their agent deletes its own.

A session's folder mirrors its store's layout, so the index reads a copy as it does the original.
Lines that an original has lost are mirrored again under `.earlier`, and read along with it.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from itertools import chain

from orbit import paths
from orbit.agents.contract.store import Walk, store
from orbit.errors import OrbitError
from orbit.files import locked, names_in, open_regular, stamp
from orbit.records import copying, marks

EARLIER = ".earlier"


def folder(session_id: str) -> str:
    # An id comes from an agent's files, and may hold anything.
    return paths.state("kept", session_id.encode().hex())


def sessions() -> list[str]:
    """The ids of the sessions that have copies."""
    found = []
    for name in names_in(paths.state("kept")):
        with suppress(ValueError):
            found.append(bytes.fromhex(name).decode())
    return found


def names(session_id: str) -> list[str]:
    """Its copies' paths, which are also the originals' within their store."""
    return [name for name in _under(folder(session_id)) if not name.startswith(f"{EARLIER}/")]


def earlier(session_id: str) -> list[str]:
    """The files that hold what its originals no longer do."""
    top = f"{folder(session_id)}/{EARLIER}"
    return [f"{top}/{name}" for name in _under(top)]


def reading_order(path: str) -> tuple[str, bool]:
    """Where a session has several files, their names start with the time. What one has lost has
    the same name, and comes before it."""
    return os.path.basename(path), f"/{EARLIER}/" not in path


def _under(top: str) -> list[str]:
    found = ((at, name) for at, _, files in os.walk(top) for name in files if name[-4:] != ".tmp")
    return [f"{at}/{name}"[len(top) + 1 :] for at, name in found]


def with_stand_ins(agent: str, discovered: Iterable[str]) -> Iterable[str]:
    """An agent's files, and the copies of what they have lost."""
    if not names_in(paths.state("kept")):
        return discovered
    files, root = list(discovered), store(agent).root()
    try:
        pinned = [key for key, m in marks.load().items() if m.pinned and m[:2] == (agent, root)]
    except OrbitError:
        # The listing reports it.
        return files
    copies = [f"{folder(key)}/{name}" for key in pinned for name in _lost(key, agent, root, files)]
    copies += chain.from_iterable(map(earlier, pinned))
    return files + [copy for copy in copies if not os.path.basename(copy).startswith(".")]


def is_superseded(agent: str, path: str) -> bool:
    """Whether this is a copy whose original is back in its store."""
    within = path.removeprefix(f"{paths.state('kept')}/")
    if within == path:
        return False
    original = f"{store(agent).root()}/{within.partition('/')[2]}"
    return os.path.exists(original) and not copying.is_hollow(agent, original, path)


def _lost(session_id: str, agent: str, root: str, files: list[str]) -> Iterator[str]:
    for name in names(session_id):
        original = _original(session_id, name, root, files)
        if not original or copying.is_hollow(agent, original, f"{folder(session_id)}/{name}"):
            yield name


def _original(session_id: str, name: str, root: str, files: list[str]) -> str | None:
    same = _same_file(session_id, name)
    places = chain([f"{root}/{name}"], (file for file in files if file.endswith(same)))
    return next(filter(os.path.exists, places), None)


def _same_file(session_id: str, name: str) -> tuple[str, ...]:
    """How a file's path ends, wherever its agent has moved it, packed it or made it lines."""
    path = f"/{name}".removesuffix(".zst")
    tail = path[path.rfind("/", 0, path.find(session_id) if session_id in path else None) :]
    return tail, f"{tail}.zst", *([f"{tail}l"] if tail.endswith(".json") else [])


def refresh(session_id: str, root: str, originals: Iterable[str]) -> bool:
    """Bring the copies up to date with these files. One whose original is gone stays.

    Returns whether its `earlier` files may have changed.
    """
    changed = False
    for original in originals:
        copy, now = folder(session_id) + original.removeprefix(root), stamp(original)
        if not (original.startswith(f"{root}/") and now and now[0]):
            continue
        if (before := stamp(copy)) and before[:2] == now[:2]:
            continue
        failure = f"cannot keep a copy of {paths.tilde(original)}"
        with _locked(failure), suppress(FileNotFoundError), open_regular(original) as source:
            if not ((mark := marks.load().get(session_id)) and mark.pinned):
                # It was unpinned while this waited for the lock.
                break
            changed |= _update(session_id, mark.agent, original, source, copy)
    return changed


def _update(session_id: str, agent: str, original: str, source: BufferedReader, copy: str) -> bool:
    top, changed = folder(session_id), False
    copies = [f"{top}/{n}" for n in names(session_id) if copy.endswith(_same_file(session_id, n))]
    if any(copying.is_hollow(agent, original, one) for one in copies):
        return False
    written = os.fstat(source.fileno()).st_mtime_ns
    if copies == [copy] and copying.has_grown(source, copy):
        copying.add_the_rest(source, copy)
    else:
        # A file that its agent has packed, or made lines of, has other bytes for the same content.
        if copying.is_lines(copy):
            name = copy.removeprefix(f"{top}/")
            changed = _set_aside(session_id, agent, source, name, copies)
        copying.replace(source, copy)
    # Its size and time then tell whether the original has changed.
    os.utime(copy, ns=(written, written))
    for moved in set(copies) - {copy}:
        os.unlink(moved)
    return changed


def _set_aside(
    session_id: str, agent: str, source: BufferedReader, name: str, copies: list[str]
) -> bool:
    """Keep the lines that the source lacks, before it takes the place of these copies."""
    before = [path for path in earlier(session_id) if path.endswith(_same_file(session_id, name))]
    if not (held := [*before, *filter(copying.is_lines, copies)]):
        return False
    target, lines = (
        f"{folder(session_id)}/{EARLIER}/{name}",
        copying.lines_lacking(agent, source, held),
    )
    if first := next(lines, None):
        copying.write(target, chain([first], lines))
    for path in before:
        if path != target or not first:
            os.unlink(path)
    return bool(first or before)


def is_only_copy(session_id: str) -> bool:
    """Whether any of what is kept is in no file of its agent's."""
    return bool(earlier(session_id)) or any(
        not os.path.exists(original) or copying.has_diverged(original, copy)
        for _, copy, original in _pairs(session_id)
    )


def put_back(session_id: str) -> None:
    """Restore the files that an agent has deleted, so that it can resume. None loses a line."""
    for agent, copy, original in _pairs(session_id):
        with _locked("cannot put the kept transcript back"):
            # It is dated now, or the agent's next clean-up would delete it again.
            if not os.path.exists(original):
                copying.write(original, copying.chunks(copy))
            elif copying.is_hollow(agent, original, copy):
                copying.write(original, chain(copying.chunks(copy), copying.chunks(original)))


def _pairs(session_id: str) -> list[tuple[str, str, str]]:
    """The agent, each copy, and where its original is or else was."""
    top = folder(session_id)
    if not os.path.isdir(top) or not (mark := marks.load().get(session_id)):
        return []
    root, files = mark.store, list(store(mark.agent).discover(Walk()))
    return [
        (mark.agent, f"{top}/{name}", _original(session_id, name, root, files) or f"{root}/{name}")
        for name in names(session_id)
    ]


def unpin(session_id: str, place: marks.Mark) -> None:
    """The copies go before the pin does, so that a crash leaves none that nothing accounts for."""
    from shutil import rmtree

    with _locked("cannot delete the kept transcript"):
        # Marks that cannot be changed must not cost the copies.
        marks.change(session_id, place)
        with suppress(FileNotFoundError):
            rmtree(folder(session_id))
        marks.change(session_id, place, pinned=False)


@contextmanager
def _locked(failure: str) -> Iterator[None]:
    try:
        with locked(paths.state("kept.lock")):
            yield
    except OSError as error:
        raise OrbitError(f"{failure}: {error.strerror}") from None
