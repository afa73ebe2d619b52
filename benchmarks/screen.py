"""A program in a bare pseudo-terminal, so that nothing stands between it and the stopwatch."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

from lab.sandbox import Sandbox


class Screen:
    def __init__(self, sandbox: Sandbox, *command: str, size: tuple[int, int] = (200, 50)) -> None:
        self._outer, inner = os.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.process = subprocess.Popen(
            command,
            env=sandbox.env,
            cwd=sandbox.home,
            stdin=inner,
            stdout=inner,
            stderr=inner,
            start_new_session=True,
        )
        os.close(inner)

    def __enter__(self) -> "Screen":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._outer)

    def read_until(self, text: str, timeout: float = 120) -> None:
        seen, deadline = b"", time.monotonic() + timeout
        while text.encode() not in seen:
            ready = select.select([self._outer], [], [], max(0, deadline - time.monotonic()))[0]
            assert ready, f"never saw {text!r} in {seen[-2000:]!r}"
            seen = seen[-4096:] + os.read(self._outer, 1 << 16)

    def settle(self, quiet: float = 0.05) -> float:
        """Read until nothing comes for `quiet` seconds. Returns when the last byte came."""
        last = time.perf_counter()
        while select.select([self._outer], [], [], quiet)[0]:
            os.read(self._outer, 1 << 16)
            last = time.perf_counter()
        return last

    def press(self, keys: str) -> None:
        os.write(self._outer, keys.encode())

    def key(self, keys: str) -> float:
        """Milliseconds from a key to the last byte of what it causes to be drawn."""
        start = time.perf_counter()
        self.press(keys)
        assert select.select([self._outer], [], [], 10)[0], f"{keys!r} drew nothing"
        return 1000 * (self.settle() - start)
