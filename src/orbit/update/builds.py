"""Make a build prove itself, and put the old one back if it cannot."""

import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from packaging.version import InvalidVersion, Version

from orbit import paths
from orbit.errors import OrbitError
from orbit.files import make_folder
from orbit.update import programs
from orbit.update.programs import Variables

_SCRATCH = "updating"


def confirm(command: Sequence[str], expected: Version, variables: Variables | None = None) -> None:
    """Raise OrbitError unless `command` is an orbit of this version that can load its dashboard."""
    said = programs.run(*command, "--version", variables=variables, timeout=120).strip()
    try:
        matches = Version(said.rpartition(" ")[2]) == expected
    except InvalidVersion:
        matches = False
    if not matches:
        raise OrbitError(f"the build calls itself {said[:60]!r}")
    programs.run(*command, "update", "--self-test", variables=variables, timeout=120)


def scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(dir=make_folder(paths.cache(_SCRATCH)))


def clear_scratch() -> None:
    """Remove what an update that was killed has left, which can be a whole environment."""
    shutil.rmtree(paths.cache(_SCRATCH), ignore_errors=True)


def rehearse(install: Sequence[str], expected: Version, variables: Variables) -> None:
    """Run a pip-like `install` into a scratch folder, and confirm the build there."""
    with scratch() as folder:
        programs.run(*install, "--target", folder, variables=variables)
        # -S hides the packages of the running copy.
        confirm((sys.executable, "-S", "-P", "-m", "orbit"), expected, {"PYTHONPATH": folder})


@contextmanager
def undisturbed() -> Iterator[None]:
    """Put off Ctrl+C and a logout, for the installer too: half way, there is no orbit at all."""
    ending = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ending)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def undone_on_failure(environment: str, links: Iterable[str] = ()) -> Iterator[None]:
    """Keep a copy of a tool's own environment, and of the links to it, until the block succeeds."""
    targets = {link: os.readlink(link) for link in links if os.path.islink(link)}
    with undisturbed(), scratch() as folder:
        copy = shutil.copytree(environment, f"{folder}/old", symlinks=True)
        try:
            yield
        except BaseException:
            shutil.rmtree(environment, ignore_errors=True)
            shutil.move(copy, environment)
            for link, target in targets.items():
                if not os.path.lexists(link):
                    os.symlink(target, link)
            raise
