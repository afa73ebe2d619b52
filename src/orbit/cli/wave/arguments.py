"""Argument types that several verbs share."""

from argparse import ArgumentTypeError


def listed(text: str) -> list[str]:
    return [word for word in map(str.strip, text.split(",")) if word]


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise ArgumentTypeError(f"{text[:50]!r} is not a whole number, 0 or more")
    return int(text)
