"""What has changed in a checkout, as one patch. The checkout and its index are only read."""

import os
import shutil
import subprocess
import tempfile
from typing import NamedTuple

from orbit import paths
from orbit.errors import OrbitError
from orbit.git import branches
from orbit.git.layout import Checkout, checkout_around
from orbit.git.run import GitError, attempt, environment, git

# A file larger than this is only named, and a patch is cut off here.
LARGEST_FILE = "1m"
MOST_BYTES = 4_000_000


class Changes(NamedTuple):
    top: str
    # What they are measured from, in words.
    since: str
    patch: bytes
    is_cut: bool


def changes(directory: str, uncommitted_only: bool = False) -> Changes:
    """Everything since the branch left the default one, with uncommitted and untracked files."""
    if not os.path.isdir(directory):
        raise OrbitError(f"{paths.tilde(directory)} no longer exists, so it has no changes to show")
    checkout = checkout_around(directory)
    if checkout is None:
        raise OrbitError(f"{paths.tilde(directory)} is not in a git repository")
    base, since = _base(checkout, uncommitted_only)
    with tempfile.TemporaryDirectory() as folder:
        # git leaves untracked files out of a diff unless the index names them, so a copy does.
        variables = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        if os.path.exists(index := os.path.join(checkout.git_dir, "index")):
            shutil.copy2(index, variables["GIT_INDEX_FILE"])
        # A nested repository with no commit cannot be added, and need not be.
        add = ("-c", "core.splitIndex=false", "add", "--intent-to-add", "--ignore-errors", ".")
        try:
            git(checkout.top, *add, variables=variables)
        except GitError:
            if not os.path.exists(variables["GIT_INDEX_FILE"]):
                raise
        patch = _patch(checkout.top, base, variables)
    return Changes(checkout.top, since, patch[:MOST_BYTES], len(patch) > MOST_BYTES)


def _base(checkout: Checkout, uncommitted_only: bool) -> tuple[str, str]:
    head = branches.commit_of(checkout.top, "HEAD")
    if head is None:
        return git(checkout.top, "hash-object", "-t", "tree", "--stdin"), "uncommitted"
    default = branches.default(checkout.top)
    if not uncommitted_only and checkout.branch != default:
        # Either may be behind the other. Given both, git finds the later fork.
        names = (branches.ref(default), f"refs/remotes/origin/{default}")
        tips = filter(None, (branches.commit_of(checkout.top, name) for name in names))
        fork = attempt(checkout.top, "merge-base", head, *tips)
        if fork and fork != head:
            return fork, f"since {default}"
    return head, "uncommitted"


def _patch(top: str, base: str, variables: dict[str, str]) -> bytes:
    settings = ("-c", f"core.bigFileThreshold={LARGEST_FILE}", "-c", "core.quotePath=false")
    # The user's own settings could change the format, or run a program for each file.
    plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")
    argv = ["git", "-C", top, *settings, "diff", *plain, "--find-renames", base, "--"]
    with subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment() | variables
    ) as process:
        assert process.stdout
        patch: bytes = process.stdout.read(MOST_BYTES + 1)
        if len(patch) > MOST_BYTES:
            process.kill()
        elif process.wait():
            raise GitError(f"git diff failed in {top}; run it there to see why")
    return patch
