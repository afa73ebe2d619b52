"""Escape sequences for notices, titles and progress. Any text in them is made harmless first."""

import os
from base64 import b64encode
from typing import Literal

from orbit.terminal.identity import Program, Terminal, identify
from orbit.text import one_line

BELL = "\a"
END = "\x1b\\"
SAVE_TITLE = "\x1b[22;2t"
RESTORE_TITLE = "\x1b[23;2t"
ASK_VERSION = "\x1b[>0q"
VERSION_REPLY = "\x1bP>|"

Channel = Literal["OSC 9", "OSC 99", "OSC 777", "the bell"]

_WITHOUT_NOTICES = (
    *(Program.ALACRITTY, Program.APPLE, Program.KONSOLE, Program.VSCODE, Program.VTE),
    *(Program.WINDOWS, Program.SCREEN, Program.ZELLIJ),
)
_CHANNELS: dict[Program, Channel] = {
    Program.KITTY: "OSC 99",
    Program.FOOT: "OSC 777",
    **dict.fromkeys(_WITHOUT_NOTICES, "the bell"),
}


def channel(terminal: Terminal) -> Channel:
    return _CHANNELS.get(terminal.program, "OSC 9")


def notice(terminal: Terminal, headline: str, message: str) -> str:
    headline, message = one_line(headline, 100), one_line(message, 240)
    match channel(terminal):
        case "OSC 9":
            # Text that began with a number would be read as a ConEmu command, such as progress.
            return f"\x1b]9;{' ' * headline[:1].isdigit()}{headline}: {message}{BELL}"
        case "OSC 99":
            # A notice replaces any earlier one with the same id.
            start = f"\x1b]99;i={os.urandom(4).hex()}:e=1"
            title_part = f"{start}:d=0;{_base64(headline)}{END}"
            return f"{title_part}{start}:d=1:p=body;{_base64(message)}{END}"
        case "OSC 777":
            return f"\x1b]777;notify;{headline.replace(';', ',')};{message}{END}"
        case "the bell":
            return BELL


def _base64(text: str) -> str:
    return b64encode(text.encode(errors="replace")).decode()


def title(text: str) -> str:
    return f"\x1b]2;{one_line(text, 200)}{BELL}"


def shows_progress(terminal: Terminal) -> bool:
    # Older versions, and other terminals, would show each report as a notice.
    return terminal.program is Program.GHOSTTY and terminal.version >= (1, 2)


def progress(fraction: float | None) -> str:
    """Set the tab's progress bar, or clear it with None. Empty if this terminal has none.

    Ghostty drops a bar that has not been set for 15 seconds.
    """
    if not shows_progress(identify()):
        return ""
    if fraction is None:
        return f"\x1b]9;4;0{END}"
    # An empty bar would look like no bar, so work that has just begun shows as indeterminate.
    percent = min(100, round(fraction * 100))
    return f"\x1b]9;4;1;{percent}{END}" if percent > 0 else f"\x1b]9;4;3{END}"


def through_tmux(sequence: str) -> str:
    """`sequence` wrapped so that a tmux with allow-passthrough hands it to its own terminal."""
    return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + END
