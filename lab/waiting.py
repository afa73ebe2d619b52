"""Wait for a condition, never for a length of time."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def eventually(
    condition: Callable[[], T | None],
    timeout: float = 60,
    explain: Callable[[], object] = lambda: "",
    interval: float = 0.05,
) -> T:
    """The first true value of `condition`. On a time-out, fail with what `explain` returns."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"still not true after {timeout:g} s\n{explain()}")
        time.sleep(interval)
    return value
