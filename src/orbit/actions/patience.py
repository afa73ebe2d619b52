"""Wait for something that no event announces."""

import time
from collections.abc import Callable, Iterator


def looks(timeout: float, slowest: float) -> Iterator[None]:
    """Yields at once, and then after each pause, until `timeout` is over.

    Most waits are short, so the pauses start short too, and grow to `slowest`.
    """
    began = time.monotonic()
    yield
    while (waited := time.monotonic() - began) < timeout:
        time.sleep(min((slowest + waited) / 25, slowest))
        yield


def wait_until(condition: Callable[[], object], timeout: float, slowest: float = 0.03) -> bool:
    return any(condition() for _ in looks(timeout, slowest))
