"""`store.py`: where an agent keeps its sessions. Every listing imports it, so keep it light."""

import os
from collections.abc import Iterator
from typing import Protocol, cast

from orbit.agents import capability


class Walk:
    """Lists a store's folders, noting those that cannot be read and those worth watching."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.watched: list[str] = []

    def names(self, folder: str, watch: bool = False) -> list[str]:
        """`watch` says that a new session would appear in this folder."""
        if watch:
            self.watched.append(folder)
        try:
            return os.listdir(folder)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self.refused(folder, error)
            return []

    def refused(self, path: str, error: OSError) -> None:
        """Note what bars the way to `path`, so that it is named once and not for each file."""
        while not os.path.lexists(path) and path != "/":
            path = os.path.dirname(path)
        self.problems.append(f"cannot read {path}: {error.strerror}")


class Store(Protocol):
    def root(self) -> str:
        """The store's folder, as the environment has it."""

    def discover(self, walk: Walk) -> Iterator[str]:
        """Every file to index. A path that does not exist is passed over."""

    def resume_command(self, session_id: str) -> tuple[str, ...]:
        """What a user would type, in the session's directory, to resume it."""


def store(agent: str) -> Store:
    return cast(Store, capability(agent, "store"))


def folder_from(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))
