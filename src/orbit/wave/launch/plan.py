"""Check everything about new agents that can be checked before anything is created."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from orbit.actions.start import MAX_PROMPT_BYTES
from orbit.errors import OrbitError
from orbit.git import branches, worktrees
from orbit.records.waves import Member
from orbit.wave import names
from orbit.wave.kit import files
from orbit.wave.launch import clis
from orbit.wave.launch.context import Context
from orbit.wave.specs.documents import Unit

# What a first prompt has left after the boot block.
MAX_TASK_BYTES = MAX_PROMPT_BYTES - 20_000


class Wanted(NamedTuple):
    """An agent, as the user asked for it."""

    branch: str
    # Empty until it is chosen.
    cli: str = ""
    task: str = ""
    spec: Unit | None = None


def from_word(word: str, cli: str, task: str) -> Wanted:
    """`BRANCH` or `BRANCH:CLI`. No branch name has a colon."""
    branch, _, own = word.partition(":")
    return Wanted(branch, own or cli, task)


def from_spec(unit: Unit, context: Context, cli: str, task: str) -> Wanted:
    chosen = cli or unit.cli or context.config.default_spec_cli
    return Wanted(unit.branch, chosen, f"{task}\n\n{unit.text}".strip(), unit)


def members(context: Context, wanted: Sequence[Wanted], present: Sequence[Member]) -> list[Member]:
    repo = context.repo.top
    if (total := len(wanted) + len(present)) > names.MAX_AGENTS:
        raise OrbitError(f"a wave has at most {names.MAX_AGENTS} agents, and this makes {total}")
    if not branches.commit_of(repo, "HEAD"):
        raise OrbitError(f"{repo} has no commit to branch from; make one first")
    for one in wanted:
        branches.check_name(repo, one.branch)
        clis.resolve(one.cli, context.loaded, context.orbit)
        if not one.spec and len(os.fsencode(one.task)) > MAX_TASK_BYTES:
            raise OrbitError(f"a task is limited to {MAX_TASK_BYTES // 1000} kB; use a spec")
    names.check_distinct([*(one.branch for one in present), *(one.branch for one in wanted)])
    files.check_not_linked(repo, f"{names.FOLDER}/worktrees")
    base, existing = branches.current(repo), branches.tips(repo)
    planned = [
        Member(
            agent_id=names.agent_id(one.branch),
            branch=one.branch,
            worktree_path=_worktree_path(context, one.branch),
            cli=one.cli,
            branch_created=one.branch not in existing,
            base_branch=None if one.branch in existing else base,
            spec_id=one.spec.id if one.spec else None,
            task=one.task,
            owned_files=one.spec.owned_files if one.spec else (),
        )
        for one in wanted
    ]
    _check_paths_differ([*present, *planned])
    return planned


def _worktree_path(context: Context, branch: str) -> str:
    repo = context.repo.top
    if found := branches.checked_out_at(repo, branch):
        if os.path.realpath(found) == repo:
            raise OrbitError(f"{branch} is checked out in {repo}; switch that to another branch")
        return os.path.realpath(found)
    path = names.worktree_path(repo, branch, context.config.worktree_placement)
    if os.path.lexists(path) or worktrees.registered(repo, path):
        raise OrbitError(f"{path} already exists; move it away or choose another branch name")
    if ("worktree", "setup") in context.loaded.untrusted:
        raise OrbitError(
            "this repository's config has a set-up command; see it with `orbit wave trust`"
        )
    return path


def _check_paths_differ(everyone: list[Member]) -> None:
    owners: dict[str, str] = {}
    for member in everyone:
        if (first := owners.setdefault(member.worktree_path, member.branch)) != member.branch:
            raise OrbitError(
                f"{first} and {member.branch} would share {member.worktree_path}; rename one"
            )
