"""What a run is doing, written to its pane and to its log."""

import contextlib
import os
import time

from orbit.files import create_private
from orbit.text import plain

# A mark for each kind of line, and its style as SGR parameters.
_LOOKS = {
    "task": ("›", "1"),
    "reply": (" ", "0"),
    "tool": ("$", "36"),
    "note": ("·", "2"),
    "attention": ("▲", "1;33"),
    "end": ("◆", "32"),
}
# The pane shows this much of one entry. The log has it all.
_SHOWN_CHARS = 4000


class Narrator:
    def __init__(self) -> None:
        self._log: int | None = None
        self._unlogged = ""

    def keep_in(self, path: str) -> None:
        """Name the log, which waits for the session's id. Follow-ups add to the same one."""
        if self._log is None:
            self._log = create_private(path)
            self._write_log(f"── {time.strftime('%Y-%m-%d')} ──\n{self._unlogged}")

    def say(self, kind: str, text: str) -> None:
        mark, style = _LOOKS[kind]
        clock, lines = time.strftime("%H:%M:%S"), plain(text.strip("\n"))
        self._write_log(f"{clock} {mark} " + lines.replace("\n", "\n" + " " * 11) + "\n")
        shown = f"{mark} " + lines[:_SHOWN_CHARS].replace("\n", "\n  ")
        _write(1, (shown if os.environ.get("NO_COLOR") else f"\x1b[{style}m{shown}\x1b[0m") + "\n")

    def _write_log(self, text: str) -> None:
        if self._log is None:
            self._unlogged += text
        else:
            _write(self._log, text)


def _write(descriptor: int, text: str) -> None:
    # A closed pane or a full disk must not keep the run from being stopped and recorded.
    with contextlib.suppress(OSError), open(descriptor, "wb", closefd=False) as stream:
        stream.write(text.encode(errors="replace"))
