"""Read the lines of a transcript that another program may still be writing."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from itertools import chain, islice
from math import inf

from orbit.files import open_regular

CHUNK_BYTES = 128 << 10
# A reader may hold on to a stretch's lines, and its prose is one row of the index.
BATCHES_A_STRETCH = 128
MAX_LINE_BYTES = 128 << 20
# Real transcripts shrink some 5 to 20 times.
MAX_EXPANSION = 500


def is_compressed(path: str) -> bool:
    return path.endswith(".zst")


class Lines:
    """The whole lines from a file's position on."""

    def __init__(self, file: BufferedIOBase, limit: float = inf) -> None:
        """`limit` is the most that a compressed file may expand to."""
        # Where the lines that have been handed out end.
        self.offset = file.tell()
        self.batches = self._read(file, limit)

    def stretches(self) -> Iterator[Iterator[bytes]]:
        """As `batches`, but far longer, and each read only as it is used."""
        for first in self.batches:
            yield chain.from_iterable(chain([first], islice(self.batches, BATCHES_A_STRETCH - 1)))

    def _read(self, file: BufferedIOBase, limit: float) -> Iterator[Iterable[bytes]]:
        position, begun = self.offset, bytearray()
        while chunk := file.read1(CHUNK_BYTES):
            position += len(chunk)
            if position > limit:
                raise ValueError(f"it expands to over {MAX_EXPANSION} times its size")
            end = chunk.rfind(b"\n") + 1
            lines, rest = BytesIO(chunk), chunk[end:]
            # As the only holder of the chunk, BytesIO cuts it short without making a copy.
            del chunk
            lines.truncate(end)
            if begun and end:
                first, begun = b"".join((begun, lines.readline())), bytearray()
                yield [first]
            begun += rest
            if len(begun) > MAX_LINE_BYTES:
                # What is left of this line will read as a damaged one.
                begun.clear()
            self.offset = position - len(begun)
            yield lines
        if begun:
            from orbit.agents.jsonl import is_whole

            if is_whole(last := bytes(begun)):
                self.offset = position
                yield [last]


@contextmanager
def opened(path: str) -> Iterator[Lines]:
    """All the lines of a file, compressed or not. Raises OSError or ValueError."""
    with open_regular(path) as file:
        if not is_compressed(path):
            yield Lines(file)
            return
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        limit = MAX_EXPANSION * os.fstat(file.fileno()).st_size + (1 << 20)
        try:
            yield Lines(zstd.ZstdFile(file), limit)
        except (zstd.ZstdError, EOFError) as error:
            raise ValueError(str(error)) from None


def read_lines(path: str) -> Iterator[list[bytes]]:
    with opened(path) as lines:
        yield from filter(None, map(list, lines.batches))
