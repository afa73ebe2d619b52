"""Find the session that a user names."""

from collections.abc import Iterable

from orbit.errors import OrbitError
from orbit.model import Session


def find_session(sessions: Iterable[Session], prefix: str) -> Session:
    """The one session whose id starts with `prefix`."""
    matches = [row for row in sessions if prefix and row.key.startswith(prefix)]
    exact = [row for row in matches if row.key == prefix]
    if len(exact or matches) == 1:
        return (exact or matches)[0]
    if not matches:
        raise OrbitError(f"no session has an id that starts with {prefix!r}; see `orbit --list`")
    some = ", ".join(row.key for row in matches[:3])
    raise OrbitError(f"{len(matches)} sessions start with {prefix!r} ({some}); give more of the id")
