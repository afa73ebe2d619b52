"""What every change to a wave starts from."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer
from typing import NamedTuple

from orbit import files, paths
from orbit.config.settings import Config
from orbit.git.layout import Checkout
from orbit.wave.config.load import Loaded
from orbit.wave.config.settings import WaveConfig

# A wait for the lock is explained once it has lasted this long.
PATIENCE_SECONDS = 0.5
WAITING = "waiting for another `orbit wave` command in this repository"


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
    notice = Timer(PATIENCE_SECONDS, warn or (lambda _: None), [WAITING])
    notice.start()
    try:
        with files.locked(paths.state("locks", name)):
            notice.cancel()
            yield
    finally:
        notice.cancel()
