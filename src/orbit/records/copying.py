"""Compare a transcript with its copy, and write one from the other. The caller holds a lock."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BufferedReader

from orbit.files import create_private, open_regular, stamp

COMPARED_BYTES = 4096
CHUNK_BYTES = 1 << 20


def is_lines(path: str) -> bool:
    """Such a file is added to. Any other is rewritten whole, as a matter of course."""
    return path.endswith(".jsonl")


def chunks(path: str) -> Iterator[bytes]:
    with open_regular(path) as file:
        yield from _rest(file)


def _rest(file: BufferedReader) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK_BYTES), b"")


def starts_with(source: BufferedReader, copy: str) -> bool:
    with open_regular(copy) as kept:
        size = os.fstat(kept.fileno()).st_size
        length = min(size, COMPARED_BYTES)
        return all(
            os.pread(source.fileno(), length, at) == os.pread(kept.fileno(), length, at)
            for at in (0, size - length)
        )


def has_diverged(original: str, copy: str) -> bool:
    """Whether the original has lost something that its copy holds."""
    with suppress(OSError), open_regular(original) as source:
        if is_lines(original) and is_lines(copy):
            return not starts_with(source, copy)
        return not source.read(1) and os.path.getsize(copy) > 0
    return False


def is_hollow(agent: str, original: str, copy: str) -> bool:
    """Whether it was emptied, or deleted and made again with no conversation in it."""
    if not has_diverged(original, copy):
        return False
    with suppress(OSError), open_regular(original) as source:
        return not _has_conversation(agent, original, source)
    return False


def _has_conversation(agent: str, path: str, lines: Iterable[bytes]) -> bool:
    from orbit.agents.contract.transcript import reader

    if transcript := reader(agent).begin(path):
        for line in lines:
            transcript.feed([line], [])
            if transcript.messages or transcript.kind == "subagent":
                return True
    return False


def has_grown(source: BufferedReader, copy: str) -> bool:
    size = (stamp(copy) or (0,))[0]
    return 0 < size < os.fstat(source.fileno()).st_size and starts_with(source, copy)


def add_the_rest(source: BufferedReader, copy: str) -> None:
    with open(copy, "ab") as target:
        source.seek(target.tell())
        target.writelines(_rest(source))


def replace(source: BufferedReader, copy: str) -> None:
    source.seek(0)
    write(copy, _rest(source))


def lines_lacking(agent: str, source: BufferedReader, copies: Iterable[str]) -> Iterator[bytes]:
    """The copies' whole lines that are not in the source, each once."""
    source.seek(0)
    seen, first = set(map(hash, source)), True
    for copy in copies:
        with open_regular(copy) as file:
            header = file.readline()
            file.seek(0)
            for line in file:
                if line.endswith(b"\n") and hash(line) not in seen:
                    # Some agents name the session only in a file's first line.
                    if first and line != header and not _has_conversation(agent, copy, [header]):
                        yield header
                    first = False
                    seen.add(hash(line))
                    yield line


def write(path: str, content: Iterable[bytes]) -> None:
    # The lock is held, so one name will do, and what a crash left under it is written over.
    temporary = f"{os.path.dirname(path)}/.orbit.tmp"
    try:
        with open(create_private(temporary), "wb") as target:
            target.truncate(0)
            target.writelines(content)
            target.flush()
            os.fsync(target.fileno())
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
