"""Put what only one worktree holds somewhere that outlasts it."""

import os
import shutil
import tempfile

from orbit.files import names_in
from orbit.git.layout import Checkout, checkout_at
from orbit.git.run import GitError, attempt, git, listing

SAVED = "refs/orbit/saved"
# The user may have no identity set, and saving must not fail for that.
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "orbit"), ("EMAIL", "orbit@localhost"))
}


def _ask(checkout: Checkout, *words: str, stdin: str = "") -> str:
    """Run git where it needs no working tree, as the folder may be gone."""
    place = f"--git-dir={checkout.git_dir}"
    return git(checkout.git_dir, place, *words, stdin=stdin, variables=_IDENTITY)


def _attempt(checkout: Checkout, *words: str) -> str | None:
    return attempt(checkout.git_dir, f"--git-dir={checkout.git_dir}", *words)


def save_changes(checkout: Checkout, name: str) -> str | None:
    """Save changed, staged and untracked files as a stash would. Returns the ref, if any."""
    top, head = checkout.top, _attempt(checkout, "rev-parse", "--verify", "HEAD")
    # Of a folder that is gone, only what was staged is left.
    staged, working = _trees(checkout) if os.path.isdir(top) else (None, _staged(checkout))
    committed = head and _ask(checkout, "rev-parse", f"{head}^{{tree}}")
    if not working or (working == committed and staged in (None, committed)):
        return None

    def commit(tree: str, message: str, *parents: str | None) -> str:
        flags = [word for parent in parents if parent for word in ("-p", parent)]
        return _ask(checkout, "commit-tree", "--no-gpg-sign", *flags, "-m", message, tree)

    index = commit(staged or committed or working, f"Staged in {top}", head)
    return _keep(checkout, name, commit(working, f"Uncommitted in {top}", head, index))


def _staged(checkout: Checkout) -> str | None:
    has_index = os.path.exists(os.path.join(checkout.git_dir, "index"))
    return _attempt(checkout, "write-tree") if has_index else None


def _trees(checkout: Checkout) -> tuple[str | None, str]:
    """The index, unless it has conflicts, and the files. The real index is left as it is."""
    top = checkout.top
    with tempfile.TemporaryDirectory(dir=checkout.git_dir) as folder:
        scratch = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        if os.path.exists(index := os.path.join(checkout.git_dir, "index")):
            shutil.copy2(index, scratch["GIT_INDEX_FILE"])
        try:
            staged = git(top, "write-tree", variables=scratch)
        except GitError:
            staged = None
        # git overlooks edits to files with these flags, so `status` may have called them clean.
        flagged = "".join(
            f"{entry[2:]}\0"
            for entry in listing(top, "ls-files", "-z", "-v", variables=scratch)
            if entry[0] in "hsS" and os.path.lexists(os.path.join(top, entry[2:]))
        )
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if flagged else ():
            git(top, "update-index", flag, "-z", "--stdin", stdin=flagged, variables=scratch)
        lenient = ("-c", "core.sparseCheckout=false", "-c", "core.safecrlf=false")
        git(top, *lenient, "add", "--all", variables=scratch)
        return staged, git(top, "write-tree", variables=scratch)


def stray_commits(checkout: Checkout, superseded: bool = False) -> list[str]:
    """The tips of what this worktree's HEAD has been on and no shared ref holds.

    With `superseded`, also those that a branch once had, before an amend, a rebase or a reset.
    """

    def ask(*words: str, stdin: str = "") -> list[str]:
        return _ask(checkout, *words, stdin=stdin).split()

    visited = ask("for-each-ref", "--format=%(objectname)", "refs/worktree", "refs/bisect")
    if _attempt(checkout, "rev-parse", "--verify", "HEAD"):
        visited += ask("rev-parse", "HEAD") + ask("rev-list", "--walk-reflogs", "HEAD", "--")
    # What git set aside for a rebase or a merge that has not ended.
    for name in ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"):
        if os.path.isfile(path := os.path.join(checkout.git_dir, name)):
            with open(path, encoding="ascii") as file:
                visited.append(file.read().strip())
    held = ("--not", "--branches", "--tags", "--remotes", f"--glob={SAVED}")
    if not superseded:
        visited += [f"^{commit}" for commit in ask("rev-list", "--walk-reflogs", "--branches")]
    strays = set(visited) & set(ask("rev-list", "--stdin", *held, stdin="\n".join(visited)))
    return ask("merge-base", "--independent", *sorted(strays)) if strays else []


def save_commits(checkout: Checkout, name: str) -> list[str]:
    tips = stray_commits(checkout, superseded=True)
    return [_keep(checkout, f"{name}-{tip[:8]}", tip) for tip in tips]


def _keep(checkout: Checkout, name: str, commit: str) -> str:
    # The empty old value makes git refuse to overwrite an earlier save.
    _ask(checkout, "update-ref", f"{SAVED}/{name}", commit, "")
    return f"{SAVED}/{name}"


def nested_repositories(top: str) -> list[str]:
    """Clones, submodules and worktrees inside `top`, ignored or not, outermost first."""
    found = []
    for folder, subfolders, files in os.walk(top):
        is_bare = "HEAD" in files and "objects" in subfolders and "refs" in subfolders
        if folder != top and (is_bare or ".git" in subfolders or ".git" in files):
            found.append(os.path.relpath(folder, top))
        subfolders[:] = [] if is_bare else [name for name in subfolders if name != ".git"]
    return found


def filled_submodules(top: str) -> list[str]:
    """Submodules that are not checked out, and yet hold files. git never looks inside one."""
    entries = listing(top, "ls-files", "-z", "--stage")
    links = {entry.partition("\t")[2] for entry in entries if entry.startswith("160000 ")}
    held = {name: names_in(os.path.join(top, name)) for name in links}
    filled = (name for name, files in held.items() if files and ".git" not in files)
    # Through a link, the files would be somebody else's.
    return sorted(name for name in filled if os.path.realpath(f"{top}/{name}") == f"{top}/{name}")


def move_repositories(checkout: Checkout, shelter: str) -> list[str]:
    """Move every nested repository under `shelter`, where each still works."""
    nested = nested_repositories(checkout.top)
    for name in reversed(nested):
        _make_self_contained(os.path.join(checkout.top, name), checkout)
    unseen = [*nested, *filled_submodules(checkout.top)]
    outermost = [name for name in unseen if not any(name.startswith(f"{n}/") for n in unseen)]
    for name in outermost:
        move(checkout.top, name, shelter)
        # An empty folder is how git sees a submodule that is not checked out.
        os.mkdir(os.path.join(checkout.top, name))
    for name in nested:
        if (moved := checkout_at(os.path.join(shelter, name))) and moved.is_linked:
            attempt(moved.top, "worktree", "repair")
    return outermost


def move_submodule_histories(checkout: Checkout, shelter: str) -> list[str]:
    """A submodule that is no longer checked out keeps its commits in the worktree's git dir."""
    if not any(files for _, _, files in os.walk(os.path.join(checkout.git_dir, "modules"))):
        return []
    move(checkout.git_dir, "modules", os.path.join(shelter, "git-dir"))
    return ["git-dir/modules"]


def _make_self_contained(top: str, outer: Checkout) -> None:
    """A submodule's history is in the outer worktree's git dir, which is about to go."""
    inner = checkout_at(top)
    if inner and inner.git_dir.startswith(f"{outer.git_dir}/"):
        config, pointer = os.path.join(inner.git_dir, "config"), os.path.join(top, ".git")
        attempt("/", "config", "--file", config, "--unset", "core.worktree")
        os.unlink(pointer)
        shutil.move(inner.git_dir, pointer)


def move(top: str, name: str, shelter: str) -> None:
    target = os.path.join(shelter, name)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    shutil.move(os.path.join(top, name), target)
