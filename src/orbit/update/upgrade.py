"""Look for a higher version, and install it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal, NamedTuple

from packaging.version import Version

from orbit import __version__, paths
from orbit.errors import OrbitError
from orbit.files import locked
from orbit.update import builds, news, sources
from orbit.update.installation import distribution, find_installer


class Outcome(NamedTuple):
    status: Literal["current", "available", "updated", "left alone"]
    # What is installed now.
    version: str
    message: str


def upgrade(say: Callable[[str], None], install: bool = True) -> Outcome:
    """`say` is told what is about to take a while. Raises OrbitError if that fails."""
    with _alone():
        try:
            installer = find_installer()
            # Another orbit may have updated this copy since it started.
            present = Version(distribution().version)
        except sources.LeftAlone as reason:
            return Outcome("left alone", __version__, f"orbit does not update this copy: {reason}")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise OrbitError(
                f"the installer's record of this copy is damaged ({error!r:.80}); reinstall orbit"
            ) from None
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
        news.announce(news.Installed(str(release.version), installer.script))
        return Outcome("updated", str(release.version), f"updated orbit to {release.version}")


@contextmanager
def _alone() -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(paths.cache("update.lock")))
        except OSError as error:
            raise OrbitError(
                f"cannot write in {paths.tilde(paths.cache())}: {error.strerror};"
                " make it writable, or set XDG_CACHE_HOME"
            ) from None
        builds.clear_scratch()
        yield
