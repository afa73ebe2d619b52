"""Bring back the worktree that a session ran in, from its branch."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from orbit.errors import OrbitError
from orbit.files import names_in
from orbit.git import branches, removal, worktrees
from orbit.git.layout import checkout_around, checkout_at
from orbit.git.run import GitError, attempt, git
from orbit.model import Session


class Rebuild(NamedTuple):
    repo: str
    # The worktree's top folder, which may be above the session's directory.
    top: str
    branch: str


def plan_rebuild(session: Session, rows: Iterable[Session]) -> Rebuild | None:
    """How to rebuild it, if exactly one repository can be the one that it came from."""
    try:
        return _plan(session, {row.cwd for row in rows if not row.host})
    except GitError:
        return None


def _plan(session: Session, known_directories: set[str]) -> Rebuild | None:
    if not session.cwd or session.branch in ("", "HEAD"):
        return None
    gone = list(_missing_folders(session.cwd))
    if not gone:
        return None
    parent = os.path.dirname(gone[-1])
    # Worktrees are kept inside their repository, beside it, or in a folder that is beside it.
    beside = (f"{up}/{name}" for up in (parent, os.path.dirname(parent)) for name in names_in(up))
    near = [checkout_around(parent), *map(checkout_at, beside)]
    for checkouts in (near, map(checkout_around, filter(os.path.isdir, known_directories))):
        repos = {worktrees.main_checkout(checkout.top).top for checkout in checkouts if checkout}
        for repo in repos:
            top = next((folder for folder in gone if worktrees.registered(repo, folder)), None)
            if top and branches.tip(repo, session.branch):
                return Rebuild(repo, top, session.branch)
        able = [repo for repo in repos if _has_spare(repo, session.branch)]
        if able:
            top = _top_among(gone, able[0], session.branch)
            return Rebuild(able[0], top, session.branch) if len(able) == 1 else None
    return None


def _top_among(gone: list[str], repo: str, branch: str) -> str:
    """The outermost folder from which the branch has a way down to the innermost."""
    for folder in gone[:0:-1]:
        inside = f"refs/heads/{branch}:{os.path.relpath(gone[0], folder)}"
        if attempt(repo, "cat-file", "-t", inside) in ("tree", "commit"):
            return folder
    return gone[0]


def rebuild(plan: Rebuild, session: Session) -> list[str]:
    """Returns lines that tell the user what was saved of the old worktree."""
    notes = []
    try:
        if old := worktrees.registered(plan.repo, plan.top):
            if os.path.lexists(plan.top):
                raise OrbitError(f"{plan.top} is back; resume it again")
            if worktrees.is_locked(old):
                raise OrbitError(f"{plan.top} is locked; see `git worktree unlock`")
            # git still lists the folder that was deleted. Using its place deletes its git dir.
            notes = removal.save_remains(old).explain()
            git(plan.repo, "worktree", "add", "--quiet", "--force", "--", plan.top, plan.branch)
        else:
            worktrees.create(plan.repo, plan.top, plan.branch)
        if not os.path.isdir(session.cwd):
            raise OrbitError(f"the branch has no {session.cwd}; resume it in {plan.top} with --dir")
    except (OSError, OrbitError) as error:
        raise OrbitError(". ".join([str(error), *notes])) from None
    return notes


def _missing_folders(path: str) -> Iterator[str]:
    while not os.path.lexists(path) and os.path.isabs(path):
        yield path
        path = os.path.dirname(path)


def _has_spare(repo: str, branch: str) -> bool:
    # Every repository has a `main`, but has it checked out.
    is_default = branch == branches.default(repo)
    return (
        bool(branches.tip(repo, branch))
        and not is_default
        and not branches.checked_out_at(repo, branch)
    )
