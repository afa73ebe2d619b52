"""Run the user's `notify_command` for an event."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time

from orbit import paths
from orbit.errors import OrbitError
from orbit.notices.events import Event
from orbit.records import documents
from orbit.text import one_line, plain

PATIENCE = 30
# Two orbits see one event within this many seconds of each other.
SAME_MOMENT = 10
REMEMBERED = 86400
_VERSION = 1


def details(event: Event) -> dict[bytes, bytes]:
    """In UTF-8, as the locale's own encoding may not hold an agent's text."""
    session = event.session
    values = {
        "EVENT": event.kind.value,
        "HEADLINE": event.headline,
        "MESSAGE": event.message,
        "AGENT": session.agent,
        "SESSION_ID": session.id,
        "TITLE": session.title,
        "CWD": session.cwd,
        "BRANCH": session.branch,
        "HOST": session.host or "",
        "REASON": session.status.reason or "",
        "WAITING_FOR": session.status.waiting_for or "",
    }
    return {
        f"ORBIT_{name}".encode(): plain(value[:4000]).encode(errors="replace")
        for name, value in values.items()
    }


def claim(event: Event) -> bool:
    """Whether this orbit is the first to act on an event, which a watcher may see too."""
    now, status = time.time(), event.session.status
    mine = {"kind": event.kind.value, "since": status.since, "at": now, "pid": os.getpid()}
    try:
        with documents.editing(paths.cache("notices.json"), _VERSION) as claims:
            last = claims.get(event.session.key)
            if last and last["kind"] == mine["kind"] and last["pid"] != mine["pid"]:
                same_start = status.since is not None and last["since"] == status.since
                if same_start or now - last["at"] < SAME_MOMENT:
                    return False
            for key in [key for key, old in claims.items() if now - old["at"] > REMEMBERED]:
                del claims[key]
            claims[event.session.key] = mine
    except OrbitError:
        pass  # Twice is better than never.
    return True


def run(command: tuple[str, ...], event: Event) -> None:
    """Raises OrbitError if the command cannot start, fails or hangs."""
    program, *arguments = command
    # A file, since a pipe would be held open by anything that the command leaves running.
    with tempfile.TemporaryFile() as complaints:
        try:
            process = subprocess.Popen(
                [os.path.expanduser(program), *arguments],
                env=os.environb | details(event),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=complaints,
                start_new_session=True,
            )
        except OSError as error:
            hint = '; write it as a list, such as ["sh", "-c", "…"]' if " " in program else ""
            raise OrbitError(f"notify_command: {program}: {error.strerror}{hint}") from None
        try:
            code = process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise OrbitError(f"notify_command was stopped after {PATIENCE} s") from None
        if code:
            complaints.seek(0)
            said = one_line(complaints.read(1000).decode(errors="replace"), 200)
            raise OrbitError(f"notify_command exited with {code}: {said}".rstrip(": "))
