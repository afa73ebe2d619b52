"""Do part of a command's work on another core."""

import marshal
import os
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def aside(work: Callable[[], T]) -> Callable[[], T | None]:
    """Start `work` in a forked child. Returns a function that waits for its result.

    The result must be of built-in types. It is None if anything went wrong: the caller then does
    the work itself, and meets the error where it can be handled. Call this before the process
    starts a thread or opens a database, as neither survives a fork.
    """
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = None
    if child == 0:
        try:
            os.close(reading)
            with open(writing, "wb") as pipe:
                pipe.write(marshal.dumps(work()))  # type: ignore[arg-type]
        finally:
            os._exit(0)
    os.close(writing)

    def result() -> T | None:
        with open(reading, "rb") as pipe:
            data = pipe.read()
        try:
            value: T = marshal.loads(data)
        except EOFError:
            return None
        finally:
            if child:
                os.waitpid(child, 0)
        return value

    return result
