"""Read JSON lines that another program may still be writing, and may have damaged."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from io import BufferedIOBase, BytesIO
from typing import Annotated, Any, TypeVar

import msgspec

from orbit.files import open_regular

T = TypeVar("T")
# A number of tokens. A line with one out of this range is damaged.
Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]

CHUNK_BYTES = 128 << 10
MAX_LINE_BYTES = 128 << 20
# Real transcripts shrink some 5 to 20 times.
MAX_EXPANSION = 500
DAMAGE = (ValueError, RecursionError, msgspec.MsgspecError)


def decoder(kind: type[T]) -> Callable[[bytes], T | None]:
    """A function that turns a line into a `kind`, or into None if it is not one."""
    decode = msgspec.json.Decoder(kind).decode

    def decode_line(line: bytes) -> T | None:
        try:
            return decode(line)
        except DAMAGE:
            try:
                return decode(_mended(line))
            except DAMAGE:
                return None

    return decode_line


def _mended(line: bytes) -> bytes:
    """The line without what msgspec refuses: a BOM, bad UTF-8, lone surrogates and nulls."""
    value = json.loads(bytes(line).decode("utf-8-sig", "replace"), object_hook=_without_nulls)
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _without_nulls(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value is not None}


_any_record = decoder(msgspec.defstruct("AnyRecord", []))


def is_compressed(path: str) -> bool:
    return path.endswith(".zst")


def batches(file: BufferedIOBase) -> Iterator[tuple[list[bytes], int]]:
    """Lists of whole lines from the file's position on, each with the offset that follows it."""
    while chunk := file.read(CHUNK_BYTES):
        lines = BytesIO(chunk).readlines()
        if not chunk.endswith(b"\n"):
            rest = file.readline(MAX_LINE_BYTES)
            if len(rest) == MAX_LINE_BYTES:
                # What is left of this line will read as a damaged one.
                lines.pop()
            else:
                lines[-1] += rest
                if not rest.endswith(b"\n") and _any_record(lines[-1]) is None:
                    unfinished = lines.pop()
                    yield lines, file.tell() - len(unfinished)
                    return
        yield lines, file.tell()


def read_lines(path: str) -> Iterator[list[bytes]]:
    """All the lines of a file, compressed or not. Raises OSError or ValueError."""
    with open_regular(path) as file:
        if not is_compressed(path):
            yield from (lines for lines, _ in batches(file))
            return
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        limit = MAX_EXPANSION * os.fstat(file.fileno()).st_size + (1 << 20)
        try:
            for lines, offset in batches(zstd.ZstdFile(file)):
                if offset > limit:
                    raise ValueError(f"it expands to over {MAX_EXPANSION} times its size")
                yield lines
        except (zstd.ZstdError, EOFError) as error:
            raise ValueError(str(error)) from None
