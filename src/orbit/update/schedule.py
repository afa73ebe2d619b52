"""When to look for a new version. The dashboard asks this, so it imports little."""

import time

from orbit import paths
from orbit.errors import OrbitError
from orbit.records import documents

INTERVAL = 86400
_VERSION = 1


def claim_check() -> bool:
    """Whether a day has passed since the last look. If so, the next day starts now."""
    path, now = paths.cache("update.json"), time.time()
    try:
        checked = documents.read(path, _VERSION).get("checked")
    except OrbitError:
        checked = None
    # A time in the future means that the clock was put back.
    if isinstance(checked, int | float) and 0 <= now - checked < INTERVAL:
        return False
    try:
        documents.write(path, _VERSION, {"checked": now})
    except OrbitError:
        return False  # With no record, it would look at every start.
    return True
