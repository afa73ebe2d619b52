"""Copy a session's id, resume command or last reply."""

import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING

from orbit.errors import OrbitError
from orbit.model import Session
from orbit.sessions.search.prose import messages
from orbit.sessions.wire import resume_line
from orbit.terminal import clipboard
from orbit.text import printable
from orbit.ui.sessions.footer import Footer

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard


def _resume_command(_: "Dashboard", session: Session) -> str:
    if session.host or session.pinned:
        # Only orbit knows the way there, or to put a kept transcript back.
        return shlex.join(["orbit", "resume", session.key])
    line = resume_line(session)
    return f"cd {shlex.quote(session.cwd)} && {line}" if session.cwd else line


def _last_reply(dashboard: "Dashboard", session: Session) -> str:
    if session.host:
        raise OrbitError(f"its replies are on {session.host}; see `orbit show {session.key}`")
    said = dashboard.monitor.peek(lambda db: messages(db, session.key), None) or []
    reply = next((text for role, text in reversed(said) if role == "assistant"), None)
    if reply is None:
        raise OrbitError("this session has no reply to copy")
    return reply


COPIES: dict[str, tuple[str, Callable[["Dashboard", Session], str]]] = {
    "copy_id": ("the id", lambda _, session: session.key),
    "copy_resume": ("the resume command", _resume_command),
    "copy_reply": ("the last reply", _last_reply),
}


def copy(dashboard: "Dashboard", action: str, session: Session, footer: Footer) -> None:
    what, text_of = COPIES[action]

    def work() -> str:
        # It may be pasted into a terminal, where an escape sequence could end the paste.
        text = printable(text_of(dashboard, session))
        if clipboard.copy(text, lambda sequence: dashboard.soon(dashboard.write_raw, sequence)):
            return f"Copied {what}."
        return f"Sent {what} to the terminal's clipboard."

    dashboard.background(work, footer.say, lambda error: footer.say(str(error), "error"))
