"""A session as scripts see it: one JSON object."""

from orbit.agents.contract.store import store
from orbit.model import DORMANT, Session, State
from orbit.text import rfc3339


def resume_line(session: Session) -> str:
    """The shell command that resumes a session, when run in its directory."""
    words = store(session.agent).resume_command(session.id)
    if session.id.replace("-", "").replace("_", "").isalnum():
        return " ".join(words)
    import shlex

    return shlex.join(words)


def to_json(session: Session) -> dict[str, object]:
    status = session.status
    waiting = status.since and status.state is State.NEEDS_ATTENTION
    row: dict[str, object] = {
        "agent": session.agent,
        "id": session.id,
        "title": session.title,
        "cwd": session.cwd,
        "branch": session.branch,
        "state": status.state,
        "messages": session.messages,
        "tokens": session.tokens,
        "modified": rfc3339(session.modified),
        "running": status.where is not None,
        "resume": resume_line(session),
        "path": session.path,
        "model": session.model or None,
        "last_prompt": session.last_prompt,
        "waiting_for": status.waiting_for,
        "waiting_since": rfc3339(status.since) if waiting and status.since else None,
        "where": status.where,
        "state_source": status.source,
    }
    marked = session.wave or session.host or session.pinned or session.hidden or session.alerts
    if marked or status is not DORMANT:
        extras = {
            "reason": status.reason,
            "pid": status.pid,
            "pane": status.pane,
            "background": status.background,
            "preparing": status.preparing,
            "unread": status.unread,
            "wave": session.wave,
            "host": session.host,
            "pinned": session.pinned,
            "hidden": session.hidden,
            "alerts": session.alerts,
        }
        row.update((key, value) for key, value in extras.items() if value)
    if status.dispatch:
        row["dispatch"] = status.dispatch._asdict()
    return row
