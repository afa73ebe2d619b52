"""Put text on the clipboard, and say truthfully how far it got."""

import os
import shutil
import subprocess
import sys
from base64 import b64encode
from collections.abc import Callable, Iterator

from orbit.errors import OrbitError
from orbit.terminal.identity import Program, identify, is_remote
from orbit.terminal.notify import tmux_clients

# Terminals drop a longer sequence without a word.
MAX_TERMINAL_BYTES = 74_000
_WITHOUT_OSC_52 = (Program.APPLE, Program.VTE, Program.SCREEN)


def copy(text: str, write: Callable[[str], object]) -> bool:
    """True if a clipboard tool took it. False if it was handed to the terminal, which may be set
    to refuse and never says. Raises OrbitError if there is no way."""
    data = text.encode(errors="replace")
    if any(_feed(command, text.encode(encoding, "replace")) for command, encoding in _tools()):
        return True
    program = identify().program
    if len(data) > MAX_TERMINAL_BYTES:
        problem = "it is too long to send through the terminal"
    elif program in _WITHOUT_OSC_52:
        problem = f"{program} has no way to take it"
    elif program is not Program.TMUX:
        write(f"\x1b]52;c;{b64encode(data).decode()}\a")
        return False
    # tmux ignores the sequence from a program by default, but will send one itself.
    elif tmux_clients() and _feed(("tmux", "load-buffer", "-w", "-"), data):
        return False
    else:
        problem = "tmux has no terminal to send it to"
    raise OrbitError(f"not copied: {problem}; install wl-clipboard or xclip")


def _tools() -> Iterator[tuple[tuple[str, ...], str]]:
    """Each command that could reach the user's clipboard, with the encoding that it reads."""
    if sys.platform == "darwin" and not is_remote():
        yield ("env", "LC_ALL=en_US.UTF-8", "pbcopy"), "utf-8"
    if os.environ.get("WAYLAND_DISPLAY"):
        yield ("wl-copy", "--type", "text/plain"), "utf-8"
    if os.environ.get("DISPLAY"):
        yield ("xclip", "-selection", "clipboard"), "utf-8"
        yield ("xsel", "--clipboard", "--input"), "utf-8"
    if os.environ.get("WSL_DISTRO_NAME") and not is_remote():
        yield ("clip.exe",), "utf-16"


def _feed(command: tuple[str, ...], data: bytes) -> bool:
    if not shutil.which(command[0]):
        return False
    # The X and Wayland tools stay behind to serve the text, and would hold a pipe open.
    quiet = subprocess.DEVNULL
    try:
        done = subprocess.run(
            command, input=data, stdout=quiet, stderr=quiet, timeout=3, start_new_session=True
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
