"""Commit and push guards for one worktree, which leave the repository's hooks alone.

The repository's config includes a file for that worktree only, and the file points
`core.hooksPath` at a folder of wrappers. Each wrapper ends by running the user's own hook.
"""

import os
import shlex
import shutil

from orbit.files import names_in, write_atomic
from orbit.git.layout import Checkout
from orbit.git.run import attempt, git

_FOLDER = "orbit-guards"
# Other hooks get a wrapper only if the user has them: git acts on the mere presence of some.
_HOOKS = (
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit"),
    *("prepare-commit-msg", "commit-msg", "post-commit", "pre-rebase", "post-checkout"),
    *("post-merge", "pre-push", "pre-auto-gc", "post-rewrite", "sendemail-validate"),
    *("reference-transaction", "post-index-change"),
)
# The user's folder is looked up on each run, as a tool such as husky may set it later.
_RUN_USER_HOOK = """\
hooks=$(git config --type=path --get-all core.hooksPath | grep -vxF -- {ours} | tail -n 1)
[ -n "$hooks" ] || hooks={usual}
[ -f "$hooks"/{name} ] && [ -x "$hooks"/{name} ] || exit 0
exec "$hooks"/{name} "$@"
"""
_REFUSE_PUSH = """\
echo "orbit: this worktree belongs to a wave. Commit here; merge and push in the main one." >&2
exit 1
"""
# A rebase commits on a detached HEAD.
_KEEP_TO_BRANCH = """\
branch={branch}
if [ "$(git symbolic-ref --quiet HEAD)" != "refs/heads/$branch" ] &&
   [ ! -d {git_dir}/rebase-merge ] && [ ! -d {git_dir}/rebase-apply ]; then
  printf 'orbit: this worktree commits to %s only. Switch back to it.\\n' "$branch" >&2
  exit 1
fi
"""


def _include_key(checkout: Checkout) -> str:
    return f"includeIf.gitdir:./worktrees/{os.path.basename(checkout.git_dir)}.path"


def install(checkout: Checkout, only_branch: str | None) -> None:
    """Refuse pushes from a linked worktree, and commits to any branch but `only_branch`."""
    remove(checkout)
    users = os.path.join(checkout.top, git(checkout.top, "rev-parse", "--git-path", "hooks"))
    others = [name for name in names_in(users) if not name.endswith(".sample")]
    folder = os.path.join(checkout.git_dir, _FOLDER)
    hooks = os.path.join(folder, "hooks")
    os.makedirs(hooks, mode=0o700)
    for name in {*_HOOKS, *others}:
        path = os.path.join(hooks, name)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o700), "wb") as file:
            file.write(os.fsencode(_wrapper(name, checkout, hooks, only_branch)))
    config = os.path.join(folder, "config")
    write_atomic(config, b"")
    git(checkout.top, "config", "--file", config, "core.hooksPath", hooks)
    git(checkout.top, "config", "--local", _include_key(checkout), config)


def _wrapper(name: str, checkout: Checkout, hooks: str, only_branch: str | None) -> str:
    if name == "pre-push":
        return f"#!/bin/sh\n{_REFUSE_PUSH}"
    guard = ""
    if only_branch and name in ("pre-commit", "pre-merge-commit"):
        guard = _KEEP_TO_BRANCH.format(
            branch=shlex.quote(only_branch), git_dir=shlex.quote(checkout.git_dir)
        )
    usual = os.path.join(checkout.common_dir, "hooks")
    chain = _RUN_USER_HOOK.format(
        ours=shlex.quote(hooks), usual=shlex.quote(usual), name=shlex.quote(name)
    )
    return f"#!/bin/sh\n{guard}{chain}"


def remove(checkout: Checkout) -> None:
    """The worktree's own folder may be gone already."""
    config = os.path.join(checkout.common_dir, "config")
    attempt(checkout.common_dir, "config", "--file", config, "--unset-all", _include_key(checkout))
    shutil.rmtree(os.path.join(checkout.git_dir, _FOLDER), ignore_errors=True)
