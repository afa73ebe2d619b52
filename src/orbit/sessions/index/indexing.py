"""The way in to `reading`, which is imported only once a file has changed."""

import sys

from orbit.sessions.index.database import Database
from orbit.sessions.index.sweep import Job


def index(database: Database, jobs: list[Job], in_haste: bool = False) -> None:
    _import_msgspec()
    from orbit.sessions.index.reading import index_files

    index_files(database, jobs, in_haste)


def _import_msgspec() -> None:
    """It uses typing_extensions only if that is installed, and then takes twice as long to load."""
    if "msgspec" in sys.modules or "typing_extensions" in sys.modules:
        return
    # Another thread might want it meanwhile.
    if (threading := sys.modules.get("threading")) and threading.active_count() > 1:
        return
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
    try:
        import msgspec  # noqa: F401
    finally:
        del sys.modules["typing_extensions"]
