"""The one way that orbit deletes a worktree: only its own, and only after saving the work in it."""

import contextlib
import os
import re
import shutil
import time
from collections.abc import Sequence
from typing import NamedTuple

from orbit import paths
from orbit.errors import OrbitError
from orbit.files import make_folder
from orbit.git import guards, saving, worktrees
from orbit.git.layout import Checkout, checkout_at
from orbit.git.run import listing
from orbit.git.worktrees import Mark


class NotOursError(OrbitError):
    """orbit did not make this folder, so it stays."""


class Contents(NamedTuple):
    """What a worktree holds that its branch does not."""

    uncommitted: Sequence[str] = ()
    # Commits that no branch or tag has.
    stray_commits: Sequence[str] = ()
    # Ignored files and folders, less those that are saved anyway or that orbit put there.
    ignored: Sequence[str] = ()


class Saved(NamedTuple):
    """Where a removed worktree's work went."""

    changes: str | None
    commits: list[str]
    shelter: str
    moved: list[str]

    def explain(self) -> list[str]:
        """How to get each thing back."""
        lines = [f"Kept a commit that no branch had: git branch NAME {ref}" for ref in self.commits]
        if self.changes:
            lines.insert(0, f"Saved the uncommitted work. Restore: git stash apply {self.changes}")
        if self.moved:
            lines.append(f"Moved to {self.shelter}: {', '.join(self.moved)}")
        return lines


def _ours(repo: str, path: str) -> tuple[Checkout, Mark]:
    """The guard that everything here passes first."""
    checkout = worktrees.registered(repo, path)
    mark = checkout and worktrees.mark_of(checkout)
    if not checkout or not mark:
        raise NotOursError(f"orbit did not make {path}, so it stays")
    if os.path.islink(path) or (os.path.lexists(path) and checkout_at(path) != checkout):
        raise NotOursError(f"{path} is no longer the worktree that orbit made, so it stays")
    if worktrees.is_locked(checkout) and not worktrees.is_unfinished(checkout):
        raise NotOursError(f"{path} is locked, so it stays; see `git worktree unlock`")
    return checkout, mark


def would_delete(repo: str, path: str) -> bool:
    """Whether there is a folder at `path` that `remove` takes away."""
    try:
        return os.path.isdir(_ours(repo, path)[0].top)
    except NotOursError:
        return False


def inspect(repo: str, path: str, own_files: Sequence[str] = ()) -> Contents:
    """What to tell the user before they agree. `own_files` are ignored files of orbit's making."""
    checkout, mark = _ours(repo, path)
    strays = saving.stray_commits(checkout)
    if not os.path.isdir(path):
        return Contents(stray_commits=strays)
    uncommitted = [*worktrees.uncommitted(path), *saving.filled_submodules(checkout.top)]
    return Contents(uncommitted, strays, _ignored(checkout, mark, own_files))


def _ignored(checkout: Checkout, mark: Mark, own_files: Sequence[str]) -> list[str]:
    known = {name.removesuffix("/") for name in (*own_files, *mark.copied)}

    def holds_more(name: str) -> bool:
        path = os.path.join(checkout.top, name)
        if name in known or os.path.islink(path) or not os.path.isdir(path):
            return name not in known
        return any(holds_more(f"{name}/{child}") for child in os.listdir(path))

    options = ("-z", "--porcelain", "--no-renames", "--ignored=matching", "--untracked-files=all")
    entries = listing(checkout.top, "status", *options)
    names = [entry[3:] for entry in entries if entry.startswith("!!")]
    return [name for name in names if holds_more(name.removesuffix("/"))]


def remove(repo: str, path: str, expendable: Sequence[str] = ()) -> Saved:
    """Save the work in a worktree, then delete it. Its branch stays.

    Ignored files are moved to safety too, but for the `expendable` ones. If anything cannot be
    saved, the worktree stays. If it is cut short at any point, another call finishes it.
    """
    checkout, mark = _ours(repo, path)
    name, shelter = _place_to_save(checkout)
    saved = Saved(None, [], shelter, [])
    try:
        if mark.saved and os.path.isdir(mark.scrap):
            _finish_deleting(checkout, mark)
            return Saved(*mark.saved)
        if os.path.isdir(checkout.top):
            saved.moved.extend(saving.move_repositories(checkout, shelter))
        saved = _save_history(checkout, name, saved)
        if os.path.isdir(checkout.top):
            loose = [*_changed_copies(mark), *_ignored(checkout, mark, expendable)]
            saved.moved.extend(_move_files(checkout.top, loose, shelter))
        _delete(checkout, mark._replace(saved=saved))
    except (OSError, OrbitError) as error:
        done = saved.explain()
        raise OrbitError(". ".join([f"could not remove {path}: {error}", *done])) from None
    return saved


def save_remains(checkout: Checkout) -> Saved:
    """Save what only the git dir holds of a worktree, anyone's, whose folder is gone."""
    name, shelter = _place_to_save(checkout)
    return _save_history(checkout, name, Saved(None, [], shelter, []))


def _place_to_save(checkout: Checkout) -> tuple[str, str]:
    """A name for its refs, and a folder for its files."""
    label = re.sub(r"[^A-Za-z0-9_-]+", "-", os.path.basename(checkout.top))
    name = f"{label}/{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    return name, os.path.join(make_folder(paths.state("saved")), name)


def _save_history(checkout: Checkout, name: str, saved: Saved) -> Saved:
    # Commits first: as the parent of the saved changes, a stray one would go unmentioned.
    commits = saving.save_commits(checkout, name)
    changes = saving.save_changes(checkout, name)
    histories = saving.move_submodule_histories(checkout, saved.shelter)
    return Saved(changes, commits, saved.shelter, [*saved.moved, *histories])


def discard_unused(repo: str, path: str) -> None:
    """Undo `worktrees.create`, before any agent or person has been let in."""
    _delete(*_ours(repo, path))


def _changed_copies(mark: Mark) -> list[str]:
    def changed(path: str, digest: str) -> bool:
        return os.path.lexists(path) and (
            not os.path.isfile(path) or worktrees.digest(path) != digest
        )

    return [name for name, was in mark.copied.items() if changed(f"{mark.path}/{name}", was)]


def _move_files(top: str, names: list[str], shelter: str) -> list[str]:
    for name in names:
        _merge_into(top, name.removesuffix("/"), shelter)
    return names


def _merge_into(top: str, name: str, shelter: str) -> None:
    """Part of an ignored folder may have gone ahead, as a nested repository or a changed copy."""
    source = os.path.join(top, name)
    if os.path.isdir(os.path.join(shelter, name)):
        for child in os.listdir(source):
            _merge_into(top, f"{name}/{child}", shelter)
    elif os.path.lexists(source):
        saving.move(top, name, shelter)


def _delete(checkout: Checkout, mark: Mark) -> None:
    """The folder leaves in one step: half of it would pass for a worktree with files deleted."""
    if os.path.isdir(checkout.top):
        mark = mark._replace(scrap=f"{checkout.top}.removed-{os.urandom(4).hex()}")
        worktrees.write_mark(checkout, mark)
        os.rename(checkout.top, mark.scrap)
    _finish_deleting(checkout, mark)


def _finish_deleting(checkout: Checkout, mark: Mark) -> None:
    if os.path.isdir(mark.scrap):
        shutil.rmtree(mark.scrap)
    guards.remove(checkout)
    # git forgets the worktree with this file, and prunes whatever a crash leaves of the rest.
    os.unlink(os.path.join(checkout.git_dir, "gitdir"))
    shutil.rmtree(checkout.git_dir)
    with contextlib.suppress(OSError):
        os.rmdir(os.path.dirname(checkout.git_dir))
