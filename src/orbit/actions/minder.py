"""Mind an agent's pane from its first process, once `boot` has started the login shell.

The pane's `phase` tag follows along: `shell TIME`, `agent TIME`, then `exit CODE`.

This runs without site-packages, so it needs only the standard library.
"""

import contextlib
import os
import signal
import subprocess
import termios
import time
from typing import Any

from orbit.actions import claim, shells
from orbit.errors import OrbitError
from orbit.processes import HAS_PROC, find
from orbit.records import launches
from orbit.tmux import handoff, keyboard, panes

LOOK_EVERY = 0.25
RETYPE_AFTER = 3.0


def see_through(path: str, parcel: dict[str, Any], shell: int | None, settings: list[Any]) -> None:
    """Wait for the agent's end, and then become a shell.

    `shell` is the pid of the one that is to start the agent, and `settings` are the terminal's.
    """
    code = _follow(shell, path) if shell else 0
    if os.path.exists(path):
        # The shell is of a kind that orbit cannot write for, or its rc file ended it.
        _take_terminal(settings)
        handoff.discard(path)
        code = _directly(parcel)
    _take_terminal(settings)
    if code not in range(128):
        os.write(1, handoff.UNDO_MODES)
    if code >= 0 and code - 128 not in (signal.SIGHUP, signal.SIGKILL, signal.SIGTERM):
        # Those may be a shutdown. Anything else is the agent's own end.
        launches.mark_ended(parcel["launch"])
    _report(f"exit {code}")
    os.chdir(parcel["cwd"] if os.path.isdir(parcel["cwd"]) else "/")
    handoff.execute([parcel["shell"], "-l"])


def _follow(shell: int, path: str) -> int:
    """The shell's exit code, which is the agent's if it has started one."""
    next_look = time.monotonic() + LOOK_EVERY
    while os.path.exists(path):
        ended, status = os.waitpid(shell, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        time.sleep(0.01)
        if time.monotonic() > next_look:
            # An rc file that runs `exec fish` drops the command. That shell must be typed at.
            other = _other_shell(path)
            if other:
                with contextlib.suppress(OrbitError):
                    keyboard.paste(os.environ["TMUX_PANE"], f" {claim.line_for(other, path)}")
                    keyboard.press(os.environ["TMUX_PANE"], "Enter")
            next_look = time.monotonic() + (RETYPE_AFTER if other else LOOK_EVERY)
    _report(f"agent {time.time():.1f}")
    return os.waitstatus_to_exitcode(os.waitpid(shell, 0)[1])


def _other_shell(path: str) -> str | None:
    """The interactive shell that has taken over the terminal, if one has."""
    try:
        words = _arguments_of(os.tcgetpgrp(0))
    except OSError:
        return None
    name = shells.name_of(words[0]) if words else ""
    only_flags = all(word.startswith("-") for word in words[1:])
    return name if name in shells.KNOWN and only_flags and os.path.exists(path) else None


def _arguments_of(pid: int) -> list[str]:
    if not HAS_PROC:
        command = ["ps", "-o", "args=", "-p", str(pid)]
        return subprocess.run(command, capture_output=True, text=True).stdout.split()
    with open(f"/proc/{pid}/cmdline", errors="replace") as file:
        return file.read().split("\0")[:-1]


def _directly(parcel: dict[str, Any]) -> int:
    os.write(1, claim.CLEAR)
    _report(f"agent {time.time():.1f}")
    try:
        return subprocess.run(parcel["argv"], cwd=parcel["cwd"]).returncode
    except OSError as error:
        print(f"{error.filename}: {error.strerror}", flush=True)
        return 127


def _take_terminal(settings: list[Any]) -> None:
    previous = signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    os.tcsetpgrp(0, os.getpgrp())
    termios.tcsetattr(0, termios.TCSANOW, settings)
    signal.signal(signal.SIGTTOU, previous)


def _report(phase: str) -> None:
    with contextlib.suppress(OrbitError):
        panes.set_tags(os.environ["TMUX_PANE"], phase=phase)


def handle_signals(path: str, launch: str, tmux: int) -> None:
    """`tmux` is the server's pid."""

    def hang_up(*_: object) -> None:
        handoff.discard(path)
        # The agent gets its own SIGHUP only when this process ends, so a child does the waiting.
        if os.fork() == 0:
            time.sleep(2)
            if find(tmux):
                # The server lives on, so someone closed this pane on purpose.
                launches.mark_ended(launch)
        os._exit(129)

    signal.signal(signal.SIGHUP, hang_up)
    # Keys for the agent can raise these. Handlers, unlike SIG_IGN, do not pass to children.
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)
    # Where the shell has no job control, an agent that suspends itself waits to be continued.
    signal.signal(signal.SIGTSTP, lambda *_: os.killpg(0, signal.SIGCONT))
