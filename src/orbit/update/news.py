"""Tell every dashboard that runs from this copy that an update has replaced its files.

orbit imports most of itself on first use, so one that went on would mix two versions.
"""

import contextlib
import sys
from typing import NamedTuple

from orbit import __version__, paths
from orbit.errors import OrbitError
from orbit.files import stamp
from orbit.records import documents

# One version of orbit writes it for another to read, so it may only gain fields.
_VERSION = 1


class Installed(NamedTuple):
    release: str
    # The command to restart as.
    script: str


def _path() -> str:
    return paths.cache("updated.json")


def announce(installed: Installed) -> None:
    with contextlib.suppress(OrbitError):
        documents.write(_path(), _VERSION, {"prefix": sys.prefix, **installed._asdict()})


class Listener:
    """Hears only of later updates: the user may have undone an earlier one."""

    def __init__(self) -> None:
        self._stale = stamp(_path())

    def heard(self) -> Installed | None:
        if stamp(_path()) == self._stale:
            return None
        with contextlib.suppress(OrbitError, KeyError):
            news = documents.read(_path(), _VERSION)
            if news["prefix"] == sys.prefix and news["release"] != __version__:
                return Installed(news["release"], news["script"])
        return None
