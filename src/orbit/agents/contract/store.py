"""`store.py`: where an agent keeps its sessions. Every listing imports it, so keep it light."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, cast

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


class Version(NamedTuple):
    """As much of a file's status as tells that it has changed."""

    st_size: int
    st_mtime_ns: int
    st_ino: int


class Store(Protocol):
    """A store that keeps many sessions in one file may give each a path of its own making, so that
    only those that change are read again. It then also has `stat(path) -> Version` for them.

    One whose transcripts cannot be read alone has `companions(path) -> list[str]`: the files that
    are kept with a pinned session's.
    """

    def root(self) -> str:
        """The store's folder, as the environment has it."""

    def discover(self, walk: Walk) -> Iterator[str]:
        """Every file to index. A path that does not exist is passed over."""

    def resume_command(self, session_id: str) -> tuple[str, ...]:
        """What a user would type, in the session's directory, to resume it."""


def store(agent: str) -> Store:
    return cast(Store, capability(agent, "store"))


def stat_for(agent: str) -> Callable[[str], Version | os.stat_result]:
    """What stands for `os.stat` on the paths in this agent's store."""
    return getattr(store(agent), "stat", os.stat)


def is_gone(agent: str, path: str) -> bool:
    """Whether a transcript has been deleted. One that cannot be read has not."""
    try:
        stat_for(agent)(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def folder_from(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))
