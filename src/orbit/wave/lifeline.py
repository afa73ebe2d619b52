"""Tell when the session that a process belongs to has ended without a SIGHUP."""

import os
import termios


class Lifeline:
    """Make one as early as possible: it notes the parent and the terminal as they are now."""

    def __init__(self) -> None:
        self._parent = os.getppid()
        # In a container, process 1 can be the very shell that started us.
        self._born_orphan = self._parent == 1 and not _shares_our_session(1)
        self._terminals = [descriptor for descriptor in (0, 1, 2) if os.isatty(descriptor)]

    def is_cut(self) -> bool:
        # An orphan goes to init or, under systemd and in containers, to a nearer reaper.
        if self._born_orphan or os.getppid() != self._parent:
            return True
        try:
            for descriptor in self._terminals:
                termios.tcgetattr(descriptor)
        except termios.error:
            return True
        return False


def _shares_our_session(pid: int) -> bool:
    try:
        return os.getsid(pid) == os.getsid(0) != 0
    except OSError:
        return False
