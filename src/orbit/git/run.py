"""Run git on the directory that is named, whatever the environment points at."""

import os
import subprocess
from collections.abc import Mapping

from orbit.errors import OrbitError

# git sets these for its hooks and aliases. They would override the directory.
_LOCATORS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitError(OrbitError):
    """git ran and refused."""


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCATORS}


def git(
    directory: str, *words: str, stdin: str = "", variables: Mapping[str, str] | None = None
) -> str:
    """What git prints, less the last line break."""
    try:
        done = subprocess.run(
            # Without the optional locks, a look at a worktree cannot fail its agent's commit.
            ["git", "--no-optional-locks", "-C", directory, *words],
            input=os.fsencode(stdin),
            capture_output=True,
            env={**environment(), **(variables or {})},
        )
    except FileNotFoundError:
        raise OrbitError("git is not installed, or not on PATH") from None
    if done.returncode:
        lines = (done.stderr or done.stdout).decode(errors="replace").splitlines()
        causes = [line for line in lines if line.startswith(("fatal:", "error:"))] or lines[-3:]
        raise GitError(f"git failed in {directory}: {' '.join(causes)}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def attempt(directory: str, *words: str) -> str | None:
    """For a question that git answers with its exit code: None means no."""
    try:
        return git(directory, *words)
    except GitError:
        return None


def listing(directory: str, *words: str, variables: Mapping[str, str] | None = None) -> list[str]:
    """The entries that a command with `-z` prints."""
    return git(directory, *words, variables=variables).split("\0")[:-1]
