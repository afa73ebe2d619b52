"""A task or a prompt from the command line, where `-` stands for standard input."""

import sys

from orbit.errors import OrbitError


def text_from(words: list[str], limit: int) -> str:
    """Of standard input, little more than `limit` characters are read."""
    if words != ["-"]:
        return " ".join(words)
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as stream:
            return stream.read(limit + 1)
    except UnicodeError:
        raise OrbitError("standard input is not UTF-8 text; convert it and try again") from None
