"""Decode JSON lines that another program wrote, and may have damaged."""

import json
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import msgspec

T = TypeVar("T")
# A number of tokens. A line with one out of this range is damaged.
Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]

DAMAGE = (ValueError, RecursionError, msgspec.MsgspecError)


def decoder(kind: type[T]) -> Callable[[bytes | msgspec.Raw], T | None]:
    """A function that turns a line into a `kind`, or into None if it is not one."""
    decode = msgspec.json.Decoder(kind).decode

    def decode_line(line: bytes | msgspec.Raw) -> T | None:
        try:
            return decode(line)
        except DAMAGE:
            try:
                return decode(_mended(line))
            except DAMAGE:
                return None

    return decode_line


def _mended(line: bytes | msgspec.Raw) -> bytes:
    """The line without what msgspec refuses: a BOM, bad UTF-8, lone surrogates and nulls."""
    value = json.loads(bytes(line).decode("utf-8-sig", "replace"), object_hook=_without_nulls)
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _without_nulls(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value is not None}


_any_record = decoder(msgspec.defstruct("AnyRecord", []))


def is_whole(line: bytes) -> bool:
    """Whether a line that has no end yet holds all of a record."""
    return _any_record(line) is not None
