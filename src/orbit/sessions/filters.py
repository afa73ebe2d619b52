"""Narrow a list of sessions by agent, directory and age."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from orbit.model import Session


class Filter(NamedTuple):
    agents: tuple[str, ...] = ()
    # This directory and those below it.
    directory: str | None = None
    since: float | None = None

    def apply(self, sessions: Iterable[Session]) -> list[Session]:
        rows = list(sessions)
        if self.agents:
            rows = [row for row in rows if row.agent in self.agents]
        if self.directory is not None:
            spellings = (os.path.abspath(self.directory), os.path.realpath(self.directory))
            folders = tuple(f"{path.rstrip('/')}/" for path in spellings)
            rows = [row for row in rows if f"{row.cwd}/".startswith(folders)]
        if self.since is not None:
            rows = [row for row in rows if row.modified >= self.since]
        return rows
