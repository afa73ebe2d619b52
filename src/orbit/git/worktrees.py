"""Make worktrees, and mark them as orbit's so that `removal` can tell them from the user's."""

import hashlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from orbit.errors import OrbitError
from orbit.files import names_in, write_atomic
from orbit.git import branches
from orbit.git.layout import Checkout, checkout_around, checkout_at, first_line
from orbit.git.run import attempt, environment, git, listing

# It lives in the worktree's git dir, where no checkout can bring one and `git clean` never looks.
_MARK = "orbit-worktree.json"
# git writes a lock's reason before anything else, so this also marks a checkout that was killed.
_UNFINISHED = "orbit has not finished making it"


class Mark(NamedTuple):
    """Proof that orbit made a worktree."""

    path: str
    # The ignored files that orbit copied in, each with its digest at the time.
    copied: dict[str, str]
    version: int = 1
    # Once its work is safe: the name that its folder takes to be deleted, and where the work went.
    scrap: str = ""
    saved: Sequence[Any] = ()


def main_checkout(directory: str) -> Checkout:
    """The main working tree of the repository around `directory`; for a bare one, this tree."""
    here = checkout_around(directory)
    if not here:
        raise OrbitError(f"{os.path.abspath(directory)} is not in a git repository")
    main = checkout_at(os.path.dirname(here.common_dir))
    return main if main and main.git_dir == here.common_dir else here


def registered(repo: str, path: str) -> Checkout | None:
    """The repository's linked worktree at `path`, even if its folder is gone."""
    common_dir = main_checkout(repo).common_dir
    top = os.path.realpath(path)
    for name in names_in(os.path.join(common_dir, "worktrees")):
        git_dir = os.path.join(common_dir, "worktrees", name)
        try:
            with open(os.path.join(git_dir, "gitdir"), "rb") as file:
                pointer = os.fsdecode(file.read()).removesuffix("\n")
        except OSError:
            continue
        if os.path.realpath(os.path.dirname(os.path.join(git_dir, pointer))) == top:
            return Checkout(top, git_dir, common_dir)
    return None


def is_locked(checkout: Checkout) -> bool:
    return os.path.exists(_lock(checkout))


def is_unfinished(checkout: Checkout) -> bool:
    """Whether it may lack files or its set-up. No agent has been started in such a one."""
    return first_line(_lock(checkout)) == _UNFINISHED


def _lock(checkout: Checkout) -> str:
    return os.path.join(checkout.git_dir, "locked")


def mark_of(checkout: Checkout) -> Mark | None:
    try:
        with open(os.path.join(checkout.git_dir, _MARK), "rb") as file:
            mark = Mark(**json.load(file))
    except (OSError, ValueError, TypeError):
        return Mark(checkout.top, {}) if is_unfinished(checkout) else None
    return mark if checkout.is_linked and mark.path == checkout.top else None


def write_mark(checkout: Checkout, mark: Mark) -> None:
    write_atomic(os.path.join(checkout.git_dir, _MARK), json.dumps(mark._asdict()).encode())


def create(repo: str, path: str, branch: str) -> Checkout:
    """Check `branch` out in a new folder. A missing branch starts at `repo`'s HEAD."""
    with making(repo, path, branch) as checkout:
        return checkout


@contextmanager
def making(repo: str, path: str, branch: str) -> Iterator[Checkout]:
    """As `create`, but the worktree is unfinished until the block has ended well."""
    branches.check_name(repo, branch)
    if os.path.lexists(path):
        raise OrbitError(f"{path} already exists; move it away or choose another branch name")
    is_new = not branches.tip(repo, branch)
    source = ("-b", branch, "--", path, "HEAD") if is_new else ("--", path, branch)
    try:
        git(repo, "worktree", "add", "--quiet", "--lock", "--reason", _UNFINISHED, *source)
    except BaseException:
        # git keeps the branch, and after a failed post-checkout hook the worktree as well.
        if (left := registered(repo, path)) and is_unfinished(left):
            os.unlink(_lock(left))
            attempt(repo, "worktree", "remove", "--", path)
        if is_new:
            branches.delete_if_unused(repo, branch)
        raise
    checkout = checkout_at(path)
    assert checkout
    write_mark(checkout, Mark(checkout.top, {}))
    yield checkout
    os.unlink(_lock(checkout))


def digest(path: str) -> str:
    if os.path.islink(path):
        return f"link to {os.readlink(path)}"
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def copy_ignored(repo: str, checkout: Checkout, patterns: Sequence[str]) -> None:
    """Bring the ignored files that match into a worktree that has just been made."""
    if not patterns:
        return
    specs = [f":(glob){pattern}" for pattern in patterns]
    copied = {}
    for name in listing(repo, "ls-files", "-z", "-o", "-i", "--exclude-standard", "--", *specs):
        target = os.path.join(checkout.top, name)
        # A name that ends in a slash is a repository, and the branch may have a link on the way.
        if name.endswith("/") or os.path.lexists(target) or os.path.realpath(target) != target:
            continue
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.copy2(os.path.join(repo, name), target, follow_symlinks=False)
        copied[name] = digest(target)
    write_mark(checkout, Mark(checkout.top, copied))


def run_setup(checkout: Checkout, command: str) -> None:
    """Run the user's set-up command. What it prints goes to stderr, as progress."""
    done = subprocess.run(
        command, shell=True, cwd=checkout.top, env=environment(), stdin=subprocess.DEVNULL, stdout=2
    )
    if done.returncode:
        raise OrbitError(f"the set-up command exited {done.returncode} in {checkout.top}")


def uncommitted(directory: str) -> list[str]:
    """The paths that are changed, staged or untracked."""
    options = ("-z", "--porcelain", "--no-renames", "--untracked-files=all")
    entries = listing(directory, "status", *options, "--ignore-submodules=none")
    return sorted({entry[3:] for entry in entries})
