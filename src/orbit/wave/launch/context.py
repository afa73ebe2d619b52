"""What every change to a wave starts from."""

import fcntl
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from orbit import paths
from orbit.config.settings import Config
from orbit.files import create_private
from orbit.git.layout import Checkout
from orbit.wave.config.load import Loaded
from orbit.wave.config.settings import WaveConfig


class Context(NamedTuple):
    # The main working tree.
    repo: Checkout
    loaded: Loaded
    orbit: Config
    # Takes what the user should know about a change that still goes ahead.
    warn: Callable[[str], None]

    @property
    def config(self) -> WaveConfig:
        return self.loaded.config


@contextmanager
def locked(subject: str, warn: Callable[[str], None] | None = None) -> Iterator[None]:
    """Wait for other orbits that are changing `subject`, most often a repository's git dir."""
    name = hashlib.sha256(os.fsencode(subject)).hexdigest()[:16]
    lock = create_private(paths.state("locks", name))
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if warn:
                warn("waiting for another `orbit wave` command in this repository")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)
