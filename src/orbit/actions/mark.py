"""Pin, rename or hide a session."""

from orbit.agents.contract.store import store
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.records import kept, marks
from orbit.sessions.evidence.marks import own_files
from orbit.sessions.monitor import Monitor

MAX_TITLE_CHARS = 200


class OnlyCopy(OrbitError):
    def __init__(self) -> None:
        super().__init__(
            "its agent has deleted some or all of it, and orbit has the only copy; add --force"
        )


def current(session: Session) -> marks.Mark:
    """Its row lags a moment behind, and a key that is pressed twice must undo itself."""
    return marks.load().get(session.key) or _place(session)


def pin(session: Session, config: Config) -> bool:
    """Returns whether a copy is kept. An agent with one database for all has no file to copy."""
    place, was_pinned = _place(session), current(session).pinned
    with Monitor(config, live_only=True) as monitor:
        files = monitor.query(lambda db: own_files(db, session))
    marks.change(session.id, place, pinned=True)
    try:
        kept.refresh(session.id, place.store, {session.path, *files})
    except OrbitError:
        if not was_pinned:
            unpin(session, force=True)
        raise
    return bool(kept.names(session.id))


def unpin(session: Session, force: bool = False) -> None:
    if not force and kept.is_only_copy(session.id):
        raise OnlyCopy
    kept.unpin(session.id, _place(session))


def hide(session: Session, hidden: bool = True) -> None:
    marks.change(session.id, _place(session), hidden=hidden)


def rename(session: Session, title: str) -> None:
    """An empty title brings back the agent's own."""
    title = " ".join(title.encode(errors="replace").decode().split())
    if len(title) > MAX_TITLE_CHARS:
        raise OrbitError(f"a title is limited to {MAX_TITLE_CHARS} characters; shorten it")
    marks.change(session.id, _place(session), title=title)


def _place(session: Session) -> marks.Mark:
    if session.host:
        raise OrbitError(f"that session is on {session.host}; do this there")
    if not session.path:
        raise OrbitError("that session has no conversation yet; send it a prompt first")
    return marks.Mark(session.agent, store(session.agent).root(), session.path)
