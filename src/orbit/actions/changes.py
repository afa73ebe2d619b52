"""The git changes in a session's checkout."""

from orbit.errors import OrbitError
from orbit.git.changes import Changes, changes
from orbit.model import Session


def changes_of(session: Session, uncommitted_only: bool = False) -> Changes:
    if session.host:
        raise OrbitError(f"its files are on {session.host}; run `orbit diff {session.id}` there")
    if not session.cwd:
        raise OrbitError("its directory is unknown, so it has no changes to show")
    return changes(session.cwd, uncommitted_only)
