"""Find a repository's folders from git's own files, without the cost of starting git."""

import os
from typing import NamedTuple

from orbit import paths
from orbit.files import open_regular

_BRANCH = "ref: refs/heads/"


class Checkout(NamedTuple):
    """One working tree. Every path is canonical."""

    top: str
    # Holds this working tree's HEAD, index and reflog.
    git_dir: str
    # Shared by all the repository's working trees, so it identifies the repository.
    common_dir: str

    @property
    def is_linked(self) -> bool:
        return self.git_dir != self.common_dir

    @property
    def branch(self) -> str | None:
        """None on a detached HEAD."""
        head = first_line(os.path.join(self.git_dir, "HEAD"))
        return head.removeprefix(_BRANCH) if head.startswith(_BRANCH) else None


def first_line(path: str) -> str:
    try:
        with open_regular(path) as file:
            return os.fsdecode(file.read(8192)).rstrip("\r\n")
    except OSError:
        return ""


def checkout_at(top: str) -> Checkout | None:
    """The working tree whose top folder is `top`."""
    top = os.path.realpath(top)
    git_dir = os.path.join(top, ".git")
    if (pointer := first_line(git_dir)).startswith("gitdir: "):
        git_dir = os.path.join(top, pointer.removeprefix("gitdir: "))
    if not os.path.isfile(os.path.join(git_dir, "HEAD")):
        return None
    common_dir = os.path.join(git_dir, first_line(os.path.join(git_dir, "commondir")))
    return Checkout(top, os.path.realpath(git_dir), os.path.realpath(common_dir))


def checkout_around(directory: str) -> Checkout | None:
    """The innermost working tree that holds `directory`."""
    folder = os.path.realpath(paths.absolute(directory))
    while not (found := checkout_at(folder)) and folder != "/":
        folder = os.path.dirname(folder)
    return found
