"""Run a command where it cannot reach your agents, your tmux or the network.

It gets an emptied environment, a throwaway HOME and TMUX_TMPDIR and, where Linux allows it,
a network namespace that has only loopback.
"""

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile

SIOCSIFFLAGS = 0x8914
IFF_UP = 1
INSIDE = "--in-namespace"


def namespace_command() -> list[str]:
    if sys.platform == "linux":
        for command in (["unshare", "-n"], ["unshare", "-rn"]):
            if subprocess.run([*command, "true"], capture_output=True).returncode == 0:
                return [*command, sys.executable, __file__, INSIDE]
    return []


def main(command: list[str]) -> int:
    if command[0] == INSIDE:
        with socket.socket() as handle:
            fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))
        os.execvp(command[1], command[1:])
    # Ctrl+C is the command's to handle; the home is removed once it has.
    signal.signal(signal.SIGINT, lambda *_: None)
    with tempfile.TemporaryDirectory(prefix="orbit-", ignore_cleanup_errors=True) as home:
        kept = {
            name: os.environ[name]
            for name in ("PATH", "TERM", "COLORTERM", "CI")
            if name in os.environ
        }
        environment = {**kept, "HOME": home, "TMUX_TMPDIR": home, "LANG": "C.UTF-8"}
        return subprocess.run([*namespace_command(), *command], env=environment).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
