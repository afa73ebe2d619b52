"""Find the session that a user names."""

from collections.abc import Iterable

from orbit.errors import OrbitError
from orbit.model import Session
from orbit.records import aliases


def find_session(sessions: Iterable[Session], prefix: str) -> Session:
    """The one session whose id starts with `prefix`, or else whose earlier id did."""
    rows = list(sessions) if prefix else []
    matches = [row for row in rows if row.key.startswith(prefix)]
    if rows and not matches:
        renamed = set(map(aliases.follow, aliases.starting_with(prefix)))
        matches = [row for row in rows if row.key in renamed]
    exact = [row for row in matches if row.key == prefix]
    if len(exact or matches) == 1:
        return (exact or matches)[0]
    if not matches:
        raise OrbitError(f"no session has an id that starts with {prefix!r}; see `orbit --list`")
    some = ", ".join(row.key for row in matches[:3])
    raise OrbitError(f"{len(matches)} sessions start with {prefix!r} ({some}); give more of the id")
