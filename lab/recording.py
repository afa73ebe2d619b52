"""Every byte that a program sends its terminal, the sequences that leave no trace included."""

import shlex
import uuid

from lab.sandbox import Sandbox


class Recording:
    def __init__(self, sandbox: Sandbox, *command, **options) -> None:
        self._path = sandbox.root / f"{uuid.uuid4().hex}.raw"
        self._path.touch()
        # The command waits until the recording has begun.
        self.terminal = sandbox.terminal("sh", "-c", 'read go; exec "$@"', "-", *command, **options)
        self.terminal.tmux(
            "pipe-pane", "-t", self.terminal.pane, f"cat >> {shlex.quote(str(self._path))}"
        )
        self.terminal.press("Enter")

    def text(self) -> str:
        return self._path.read_text(errors="replace")
