"""One finding."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

# "warn": something works less well than it could. "fail": something does not work.
Level = Literal["ok", "warn", "fail"]
_ORDER: tuple[Level, ...] = ("ok", "warn", "fail")


class Check(NamedTuple):
    name: str
    status: Level
    detail: str
    remedy: str = ""


def from_error(name: str, status: Level, error: object, remedy: str) -> Check:
    """orbit's errors give their own remedy after a semicolon. `remedy` is for one that does not."""
    cause, _, own_remedy = str(error).partition("; ")
    return Check(name, status, cause, own_remedy or remedy)


def worst(checks: Iterable[Check]) -> Level:
    return max((check.status for check in checks), key=_ORDER.index, default="ok")
