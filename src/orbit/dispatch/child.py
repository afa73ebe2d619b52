"""An agent's CLI as a child process that speaks lines of JSON, with a deadline on every read."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Mapping, Sequence

from orbit.agents.contract.headless import Closed, Message

_PR_SET_CHILD_SUBREAPER = 36
_COMPLAINT_BYTES = 4000
# Its descendants can keep its output open after it has gone, so its exit is looked for as well.
_LOOK_EVERY = 0.5
_CTRL_C = b"\x03"


class TimedOut(Exception):
    pass


class Signalled(Exception):
    """This process was told to stop. `args[0]` is the signal."""


class Child:
    def __init__(self, argv: Sequence[str], environment: Mapping[str, str], timeout: float) -> None:
        self.deadline = time.monotonic() + timeout
        # The end of what it has written that is not JSON.
        self.complaint = b""
        self._signals = _signal_pipe()
        # It stays in this process group, so that the terminal ends it if the runner is killed.
        self._process = subprocess.Popen(
            argv, env=environment, bufsize=0, stdin=-1, stdout=-1, stderr=-1
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._input = self._process.stdin
        self._output, self._errors = self._process.stdout.fileno(), self._process.stderr.fileno()
        self._readable = {self._output, self._errors, self._signals, *([0] if os.isatty(0) else [])}
        os.set_blocking(self._input.fileno(), False)
        self._unsent, self._partial = bytearray(), bytearray()
        self._lines: deque[bytearray] = deque()
        self._hung_up = False
        _adopt_orphans()

    def send(self, message: Message) -> None:
        if not self._hung_up:
            self._unsent += json.dumps(message).encode() + b"\n"

    def hang_up(self) -> None:
        self._hung_up = True

    def receive(self) -> Message:
        while True:
            while self._lines:
                line, message = self._lines.popleft(), None
                with contextlib.suppress(ValueError, RecursionError):
                    message = json.loads(line)
                if isinstance(message, dict):
                    return message
                self._note(bytes(line) + b"\n")
            self._exchange(_LOOK_EVERY)

    def is_quiet_for(self, seconds: float) -> bool:
        end = time.monotonic() + seconds
        while not self._lines and (left := end - time.monotonic()) > 0:
            self._exchange(left)
        return not self._lines

    def exit_code(self, patience: float) -> int | None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._process.wait(patience)
        return None

    def _exchange(self, patience: float) -> None:
        if self._readable.isdisjoint((self._output, self._errors)):
            raise Closed
        if self._hung_up and not self._unsent:
            self._input.close()
        if (left := self.deadline - time.monotonic()) <= 0:
            raise TimedOut
        gone = self._process.poll() is not None
        writable = [self._input] if self._unsent else []
        wait = 0 if gone else min(left, patience)
        readable, writable, _ = select.select(self._readable, writable, [], wait)
        if writable:
            try:
                del self._unsent[: self._input.write(self._unsent) or 0]
            except BrokenPipeError:
                self._unsent.clear()
        for descriptor in readable:
            self._read(descriptor)
        if gone and not readable:
            raise Closed
        self._reap_orphans()

    def _read(self, descriptor: int) -> None:
        data = b""
        with contextlib.suppress(OSError):
            data = os.read(descriptor, 1 << 16)
        if not data:
            self._readable.discard(descriptor)
        if descriptor == self._signals:
            raise Signalled(signal.Signals(data[0]))
        if descriptor == 0 and _CTRL_C in data:
            raise Signalled(signal.SIGINT)
        if descriptor == self._errors:
            self._note(data)
        elif descriptor == self._output:
            self._partial += data or b"\n"
            if b"\n" in data or not data:
                *lines, self._partial = self._partial.split(b"\n")
                self._lines += filter(None, lines)

    def _note(self, data: bytes) -> None:
        self.complaint = (self.complaint + data)[-_COMPLAINT_BYTES:]

    def _reap_orphans(self) -> None:
        if sys.platform == "linux":
            with contextlib.suppress(ChildProcessError):
                peek = os.WEXITED | os.WNOHANG | os.WNOWAIT
                while (dead := os.waitid(os.P_ALL, 0, peek)) and dead.si_pid != self._process.pid:
                    os.waitpid(dead.si_pid, 0)


def _signal_pipe() -> int:
    """Turn the signals that end a run into input, so that none can cut a clean-up short."""
    read, write = os.pipe()
    os.set_blocking(write, False)
    signal.set_wakeup_fd(write, warn_on_full_buffer=False)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return read


def _adopt_orphans() -> None:
    """Keep a command that was started with `&` below this process, where a kill can find it."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
