"""What every verb does with its output."""

import os
import sys
from collections.abc import Callable, Iterable
from functools import cache

from orbit.text import one_line


def warn(message: str) -> None:
    print(f"orbit: {one_line(message, 2000)}", file=sys.stderr)


def warn_all(messages: Iterable[str]) -> None:
    for message in messages:
        warn(message)


def as_json(value: object) -> str:
    """One line of JSON. It is all ASCII, so no control character can reach a terminal."""
    return _encoder()(value)


@cache
def _encoder() -> Callable[[object], str]:
    import json

    return json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def print_json(value: object) -> None:
    print(as_json(value), flush=True)


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"
