"""Questions about branches. A name always reaches git as a full ref, never as an option."""

from orbit.errors import OrbitError
from orbit.git.run import GitError, attempt, git


def ref(branch: str) -> str:
    return f"refs/heads/{branch}"


def check_name(repo: str, branch: str) -> None:
    reserved = branch.startswith("-") or branch in ("HEAD", "@") or "\0" in branch
    if reserved or attempt(repo, "check-ref-format", ref(branch)) is None:
        raise OrbitError(f"{branch!r} is not a valid branch name")


def commit_of(repo: str, revision: str) -> str | None:
    return attempt(repo, "rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}")


def tip(repo: str, branch: str) -> str | None:
    return commit_of(repo, ref(branch))


def tips(repo: str) -> dict[str, str]:
    """Every local branch and its commit, the most recently changed first."""
    pattern = "--format=%(refname:lstrip=2) %(objectname)"
    lines = git(repo, "for-each-ref", "--sort=-committerdate", pattern, "refs/heads")
    return dict(line.split(" ") for line in lines.split("\n") if line)


def current(directory: str) -> str | None:
    """None on a detached HEAD."""
    head = attempt(directory, "symbolic-ref", "--quiet", "HEAD")
    return head and head.removeprefix(ref(""))


def default(repo: str) -> str:
    """The branch that work is merged into. Nothing is fetched to find out."""
    if remote := attempt(repo, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return remote.removeprefix("refs/remotes/origin/")
    usual = next((name for name in ("main", "master") if tip(repo, name)), None)
    return usual or current(repo) or "main"


def checked_out_at(repo: str, branch: str) -> str | None:
    """The working tree that is on `branch`. Its folder may be missing."""
    if not tip(repo, branch):
        return None
    return git(repo, "for-each-ref", "--format=%(worktreepath)", ref(branch)) or None


def is_contained(repo: str, branch: str, other: str) -> bool:
    """Whether `other`, here or on origin, has every commit of `branch`. In doubt, no."""
    return any(
        attempt(repo, "merge-base", "--is-ancestor", ref(branch), holder) is not None
        for holder in (ref(other), f"refs/remotes/origin/{other}")
    )


def delete_if_contained(repo: str, branch: str, others: list[str]) -> bool:
    """Delete a branch only if one of `others` has all its commits. Says whether it did."""
    if not any(other != branch and is_contained(repo, branch, other) for other in others):
        return False
    return attempt(repo, "branch", "--delete", "--force", "--", branch) is not None


def delete_if_unused(repo: str, branch: str) -> None:
    """Undo the making of a branch from HEAD, unless it has moved since."""
    if tip(repo, branch) == commit_of(repo, "HEAD"):
        attempt(repo, "branch", "--delete", "--force", "--", branch)


def rebase(worktree: str, onto: str) -> None:
    """Rebase the worktree's branch, or leave it exactly as it was."""
    target = ref(onto) if tip(worktree, onto) else f"refs/remotes/origin/{onto}"
    branch = current(worktree)
    if not branch:
        # It may be in the middle of a rebase of the user's, which is not ours to abort.
        raise OrbitError(f"cannot rebase {worktree}: it is not on a branch")
    try:
        git(worktree, "rebase", "--no-autostash", target)
    except GitError as error:
        attempt(worktree, "rebase", "--abort")
        raise OrbitError(f"cannot rebase {branch} on {onto}, so it is unchanged; {error}") from None
