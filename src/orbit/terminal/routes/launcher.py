"""A terminal that can only be started anew: it opens windows, and cannot find them again."""

import contextlib
import os
import subprocess
import threading
from typing import NamedTuple

from orbit.errors import OrbitError
from orbit.terminal.routes.contract import Request, Sought

# A terminal that cannot start, for want of a display say, has exited by then.
SETTLING = 0.5


class Launcher(NamedTuple):
    name: str
    # The command to run comes after these words.
    words: tuple[str, ...]
    no_tabs: str
    types_command: bool = False

    def open(self, request: Request) -> str:
        program = os.path.basename(self.words[0])
        try:
            process = subprocess.Popen(
                [*self.words, *request.command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            raise OrbitError(f"cannot run {program}: {error.strerror}") from None
        with contextlib.suppress(subprocess.TimeoutExpired):
            if process.wait(SETTLING):
                raise OrbitError(f"{program} exited with {process.returncode}")
        threading.Thread(target=process.wait, daemon=True).start()
        return ""

    def focus(self, sought: Sought) -> bool:
        return False
