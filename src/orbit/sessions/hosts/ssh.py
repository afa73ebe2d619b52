"""Run orbit on a host, through the user's own `ssh` and its config."""

import contextlib
import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence

from orbit.config.settings import Host
from orbit.errors import OrbitError
from orbit.text import one_line

MAX_REPLY_BYTES = 64 << 20
_NAME = re.compile(r"[\w.@-]+")
_COMPLAINT_BYTES = 4000
# The user's config may ask for forwardings or a command of its own. Neither is orbit's business.
_ALWAYS = ("ClearAllForwardings=yes", "RemoteCommand=none")
# A password prompt would be drawn over the dashboard, and a new master would outlive orbit.
_UNATTENDED = ("BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=10", "ControlMaster=no")
_SSH_FAILED, _NOT_FOUND = 255, 127


def host_named(name: str, hosts: Mapping[str, Host]) -> Host:
    if name not in hosts:
        raise OrbitError(f"there is no host {name!r}; add a table [hosts.{name}] to config.toml")
    return hosts[name]


def argv(name: str, host: Host, words: Sequence[str], terminal: bool = False) -> list[str]:
    """The `ssh` command that runs `orbit WORDS` there."""
    if not _NAME.fullmatch(name):
        raise OrbitError(f"{name!r} cannot name a host; use letters, digits, - and . in [hosts]")
    options = [f"-o{option}" for option in (*_ALWAYS, *(() if terminal else _UNATTENDED))]
    command = [*map(_program_word, host.command or ("orbit",)), *map(_quoted, words)]
    flags = ["-t"] if terminal else ["-T", "-a", "-x"]
    return ["ssh", *flags, *options, "--", host.destination or name, " ".join(command)]


def _quoted(word: str) -> str:
    """For whichever shell the account has. fish reads a backslash even inside single quotes."""
    parts = (part.replace("'", "'\\''") for part in word.split("\\"))
    return "\\\\".join(f"'{part}'" for part in parts)


def _program_word(word: str) -> str:
    return f"~/{_quoted(word[2:])}" if word.startswith("~/") else _quoted(word)


class Call:
    """One run of orbit on a host. Its input stays open unless some is given."""

    def __init__(
        self, name: str, host: Host, words: Sequence[str], stdin: bytes | None = None
    ) -> None:
        try:
            # In a session of its own, not even a jump host's ssh can reach the terminal.
            self._process = subprocess.Popen(
                argv(name, host, words),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise OrbitError(f"cannot run ssh: {error.strerror}; install OpenSSH") from None
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._name = name
        self._input, self._output = self._process.stdin, self._process.stdout
        self._readable = [self._process.stdout, self._process.stderr]
        self._unsent = None if stdin is None else memoryview(stdin)
        self.complaint = b""
        os.set_blocking(self._input.fileno(), False)

    def read(self, patience: float) -> bytes | None:
        """What it prints next; empty if that is nothing for now, and None once it has ended."""
        if self._unsent is not None and not self._unsent:
            self._input.close()
        gone = self._process.poll() is not None
        if not self._readable:
            return None
        writable = [self._input] if self._unsent else []
        readable, writable, _ = select.select(self._readable, writable, [], 0 if gone else patience)
        if writable and self._unsent:
            try:
                self._unsent = self._unsent[self._input.write(self._unsent) or 0 :]
            except BrokenPipeError:
                self._unsent = self._unsent[:0]
        printed = b""
        for stream in readable:
            if not (data := stream.read(1 << 16)):
                self._readable.remove(stream)
            elif stream is self._output:
                printed = data
            else:
                self.complaint = (self.complaint + data)[-_COMPLAINT_BYTES:]
        return None if gone and not readable else printed

    def read_all(self, timeout: float, stop: Callable[[], bool] = lambda: False) -> bytes:
        deadline, printed = time.monotonic() + timeout, bytearray()
        while (data := self.read(0.1)) is not None:
            printed += data
            if len(printed) > MAX_REPLY_BYTES:
                raise OrbitError(f"{self._name} sent over {MAX_REPLY_BYTES >> 20} MB; run it there")
            if stop() or time.monotonic() > deadline:
                raise OrbitError(f"{self._name} did not answer within {timeout:g} s; look there")
        return bytes(printed)

    @property
    def code(self) -> int:
        """Its exit code, once it has ended."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._process.wait(2)
        return _SSH_FAILED

    @property
    def reached_orbit(self) -> bool:
        return self.code not in (_SSH_FAILED, _NOT_FOUND) and self.code >= 0

    def failure(self) -> str:
        """Why it ended, in one line."""
        if self.code == _NOT_FOUND:
            return f"orbit is not on its PATH; install it, or set command in [hosts.{self._name}]"
        lines = self.complaint.decode(errors="replace").strip().splitlines()
        said = one_line(lines[-1].removeprefix("orbit: "), 600) if lines else ""
        return said or "the connection closed"

    def end(self) -> None:
        """Safe from any thread."""
        if self._process.poll() is None:
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
        self._process.__exit__(None, None, None)


def run(
    name: str,
    host: Host,
    words: Sequence[str],
    stdin: bytes = b"",
    timeout: float = 120,
    stop: Callable[[], bool] = lambda: False,
) -> bytes:
    """What `orbit WORDS` prints there. Its error, or ssh's, is raised with the host's name."""
    with Call(name, host, words, stdin) as call:
        printed = call.read_all(timeout, stop)
        if call.code:
            raise OrbitError(f"{name}: {call.failure()}")
    return printed


def last_line(printed: bytes) -> bytes:
    """A shell's rc file may have printed something before orbit did."""
    return printed.rstrip().rpartition(b"\n")[2]
