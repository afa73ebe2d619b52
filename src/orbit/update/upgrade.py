"""Look for a higher version, and install it."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from packaging.version import Version

from orbit import __version__, paths
from orbit.errors import OrbitError
from orbit.files import create_private
from orbit.update import builds, sources
from orbit.update.installation import distribution, find_installer


class Outcome(NamedTuple):
    status: Literal["current", "available", "updated", "left alone"]
    # What is installed now.
    version: str
    message: str
    # The command to restart as, once updated.
    script: str = ""


def upgrade(say: Callable[[str], None], install: bool = True) -> Outcome:
    """`say` is told what is about to take a while. Raises OrbitError if that fails."""
    with _alone():
        try:
            installer = find_installer()
            # Another orbit may have updated this copy since it started.
            present = Version(distribution().version)
        except sources.LeftAlone as reason:
            return Outcome("left alone", __version__, f"orbit does not update this copy: {reason}")
        try:
            release = installer.newest()
        except OrbitError as error:
            raise OrbitError(f"cannot look for an update: {error}") from None
        if release is None or release.version <= present:
            return Outcome("current", str(present), f"orbit {present} is up to date")
        if not install:
            message = f"orbit {release.version} is available; run `orbit update`"
            return Outcome("available", str(present), message)
        say(f"updating orbit {present} to {release.version} with {installer.name}…")
        try:
            sources.remember(release)
            installer.install(release)
        except (OrbitError, OSError) as error:
            raise OrbitError(f"the update to {release.version} failed: {error}") from None
        message = f"updated orbit to {release.version}"
        return Outcome("updated", str(release.version), message, installer.script)


@contextmanager
def _alone() -> Iterator[None]:
    try:
        lock = create_private(paths.cache("update.lock"))
    except OSError as error:
        raise OrbitError(
            f"cannot write in {paths.tilde(paths.cache())}: {error.strerror};"
            " make it writable, or set XDG_CACHE_HOME"
        ) from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        builds.clear_scratch()
        yield
    finally:
        os.close(lock)
