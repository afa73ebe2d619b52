"""Ask the person at the terminal. With no terminal, callers say which flag to pass instead."""

import contextlib
import sys
from collections.abc import Iterable, Sequence

from orbit.errors import OrbitError
from orbit.text import plain


class Cancelled(OrbitError):
    exit_code = 2

    def __init__(self) -> None:
        super().__init__("cancelled; nothing has changed")


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def say(lines: str | Iterable[str]) -> None:
    """Branches, paths and what programs printed can all hold escape sequences."""
    for line in [lines] if isinstance(lines, str) else lines:
        print(plain(line), flush=True)


def say_if_heard(line: str) -> None:
    """For a command that must go on after it has closed the pane that it runs in."""
    with contextlib.suppress(OSError):
        say(line)


def _ask(question: str) -> str:
    try:
        return input(plain(question)).strip()
    except (EOFError, KeyboardInterrupt):
        print()
        raise Cancelled from None


def confirm(question: str) -> bool:
    return _ask(f"{question} [y/N] ").lower() in ("y", "yes")


def choose(
    question: str,
    options: Sequence[str],
    *,
    default: str = "",
    many: bool = False,
    allow_new: bool = False,
) -> list[str]:
    """Options by number or by name. An empty answer takes the default, or cancels."""
    say(f"{number:4}  {option}" for number, option in enumerate(options, 1))
    by_number = {str(number): option for number, option in enumerate(options, 1)}
    while True:
        answer = _ask(f"{question} [{default}]: " if default else f"{question}: ") or default
        chosen = [by_number.get(word, word) for word in answer.replace(",", " ").split()]
        if not chosen:
            raise Cancelled
        unknown = [one for one in chosen if one not in options and (one.isdigit() or not allow_new)]
        if not unknown and (many or len(chosen) == 1):
            return list(dict.fromkeys(chosen))
        say(f"{unknown[0]} is not in the list." if unknown else "Choose one.")


def columns(rows: Iterable[Sequence[str]], indent: str = "  ") -> list[str]:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
