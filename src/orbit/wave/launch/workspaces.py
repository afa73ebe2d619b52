"""An agent's worktree and branch: make them ready, and take them away."""

import os
from typing import NamedTuple

from orbit.errors import OrbitError
from orbit.git import branches, guards, removal, worktrees
from orbit.git.layout import Checkout, checkout_at
from orbit.git.removal import Contents, NotOursError
from orbit.records.waves import Member, Receipt
from orbit.wave.kit import files
from orbit.wave.launch.context import Context


class Survey(NamedTuple):
    """What taking an agent's worktree away would touch."""

    member: Member
    contents: Contents
    # Why its folder will stay, if it will.
    stays: str | None
    merged: bool


def prepare(context: Context, member: Member) -> bool:
    """Make sure of the worktree and its guards. Says whether the worktree is new."""
    repo, path = context.repo.top, member.worktree_path
    checkout = worktrees.registered(repo, path)
    if checkout and (not os.path.isdir(path) or worktrees.is_unfinished(checkout)):
        if not worktrees.mark_of(checkout):
            raise OrbitError(f"{path} is missing; bring it back or run `git worktree prune`")
        for line in removal.remove(repo, path).explain():
            context.warn(line)
        checkout = None
    if not checkout:
        _make(context, member)
    elif checkout_at(path) != checkout:
        raise OrbitError(f"{path} has lost its link to {repo}; run `git worktree repair {path}`")
    else:
        _guard(context, member, checkout)
    return not checkout


def _make(context: Context, member: Member) -> None:
    repo, settings = context.repo.top, context.config.worktree
    with worktrees.making(repo, member.worktree_path, member.branch) as checkout:
        try:
            worktrees.copy_ignored(repo, checkout, settings.copy)
            # Before the guards: an installer of hooks may refuse a folder that is not the usual.
            if settings.setup:
                worktrees.run_setup(checkout, settings.setup)
            _guard(context, member, checkout)
        except BaseException:
            removal.discard_unused(repo, checkout.top)
            raise


def _guard(context: Context, member: Member, checkout: Checkout) -> None:
    strict = context.config.supervisor.strict_branch_guard
    guards.install(checkout, member.branch if strict else None)


def _holders(receipt: Receipt, member: Member) -> list[str]:
    return [receipt.default_branch, *filter(None, [member.base_branch])]


def survey(receipt: Receipt, member: Member, keep_ignored: bool) -> Survey:
    """With `keep_ignored` it names no ignored file, so none is deleted."""
    repo = receipt.repo_path
    merged = not branches.tip(repo, member.branch) or any(
        branches.is_contained(repo, member.branch, other) for other in _holders(receipt, member)
    )
    try:
        contents = removal.inspect(repo, member.worktree_path, files.IN_WORKTREE)
    except NotOursError as error:
        stays = str(error) if os.path.lexists(member.worktree_path) else None
        return Survey(member, Contents(), stays, merged)
    return Survey(member, contents._replace(ignored=()) if keep_ignored else contents, None, merged)


def release(receipt: Receipt, member: Member) -> None:
    """Leave a worktree as an ordinary one."""
    if checkout := worktrees.registered(receipt.repo_path, member.worktree_path):
        guards.remove(checkout)
        files.clear(checkout.top, files.IN_WORKTREE)


def tear_down(receipt: Receipt, member: Member, agreed: Survey | None) -> list[str]:
    """Remove the worktree, and the branch if nothing goes with it. Returns lines for the user."""
    return remove_worktree(receipt, member, agreed) + drop_branch(receipt, member)


def remove_worktree(receipt: Receipt, member: Member, agreed: Survey | None) -> list[str]:
    """An ignored file is deleted only if `agreed` names it."""
    path, named = member.worktree_path, agreed.contents.ignored if agreed else ()
    try:
        return removal.remove(receipt.repo_path, path, (*files.IN_WORKTREE, *named)).explain()
    except NotOursError as error:
        release(receipt, member)
        return [str(error)] if os.path.lexists(path) else []


def drop_branch(receipt: Receipt, member: Member) -> list[str]:
    repo = receipt.repo_path
    tip = branches.tip(repo, member.branch)
    holders = _holders(receipt, member)
    if not tip or (
        member.branch_created and branches.delete_if_contained(repo, member.branch, holders)
    ):
        return []
    return [f"Kept the branch {member.branch} at {tip[:12]}"]
