"""Do part of a command's work on another core."""

import marshal
import os
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Aside(Generic[T]):
    """Work in a forked child. Start it before the process starts a thread or opens a database, as
    neither survives a fork."""

    def __init__(self, work: Callable[[], T], then: Callable[[T], object] = id) -> None:
        """The result must be of built-in types. The child hands it over and goes on to `then`."""
        self._pipe, writing = os.pipe()
        try:
            self.pid: int | None = os.fork()
        except OSError:
            self.pid = None
        if self.pid == 0:
            try:
                os.close(self._pipe)
                with open(writing, "wb") as pipe:
                    pipe.write(marshal.dumps(result := work()))  # type: ignore[arg-type]
                then(result)
                os._exit(0)
            finally:
                os._exit(1)
        os.close(writing)

    def handed_over(self) -> T | None:
        """Wait for the result. It is None if anything went wrong: the caller then does the work
        itself, and meets the error where it can be handled."""
        with open(self._pipe, "rb") as pipe:
            data = pipe.read()
        try:
            value: T = marshal.loads(data)
        except EOFError:
            return None
        return value

    def join(self) -> None:
        if self.pid:
            os.waitpid(self.pid, 0)
        self.pid = None

    def result(self) -> T | None:
        """As `handed_over`, once the child has ended."""
        value = self.handed_over()
        self.join()
        return value
