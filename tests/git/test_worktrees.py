import os
import shutil
from pathlib import Path

import pytest

from orbit.errors import OrbitError
from orbit.git import branches, guards, removal, worktrees
from orbit.git.layout import checkout_around
from orbit.git.run import GitError, git


def run(where, *words):
    return git(str(where), *words)


def commit(where, name, text="text\n"):
    (Path(where) / name).write_text(text)
    run(where, "add", "--", name)
    run(where, "commit", "-qm", f"Write {name}")
    return run(where, "rev-parse", "HEAD")


@pytest.fixture
def repo(sandbox):
    path = sandbox.project("my [odd] $repo")
    commit(path, ".gitignore", ".env\nbuild/\n")
    commit(path, "a.txt")
    return str(path)


@pytest.fixture
def tree(repo):
    return Path(worktrees.create(repo, f"{repo}-x", "feat/x").top)


def test_a_removed_worktree_gives_back_its_changed_staged_and_untracked_files(repo, tree):
    (tree / "a.txt").write_text("staged\n")
    run(tree, "add", "a.txt")
    (tree / "a.txt").write_text("edited again\n")
    (tree / "new ü.txt").write_text("untracked\n")
    assert removal.inspect(repo, str(tree)).uncommitted == ["a.txt", "new ü.txt"]

    saved = removal.remove(repo, str(tree))

    assert not tree.exists()
    assert branches.tip(repo, "feat/x")
    assert run(repo, "show", f"{saved.changes}^2:a.txt") == "staged"
    run(repo, *saved.explain()[0].partition(": git ")[2].split())
    assert Path(repo, "a.txt").read_text() == "edited again\n"
    assert Path(repo, "new ü.txt").read_text() == "untracked\n"


def test_a_clean_worktree_leaves_nothing_behind(repo, tree):
    config = Path(repo, ".git/config").read_text()
    guards.install(checkout_around(str(tree)), "feat/x")
    assert removal.remove(repo, str(tree)).explain() == []
    assert run(repo, "for-each-ref", "refs/orbit") == ""
    assert Path(repo, ".git/config").read_text() == config


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_edits_that_git_was_told_to_overlook_are_saved(repo, tree, flag):
    run(tree, "update-index", flag, "a.txt")
    (tree / "a.txt").write_text("hidden edit\n")
    assert run(repo, "show", f"{removal.remove(repo, str(tree)).changes}:a.txt") == "hidden edit"


def test_a_half_resolved_merge_is_saved(repo, tree):
    commit(repo, "a.txt", "theirs\n")
    commit(tree, "a.txt", "ours\n")
    with pytest.raises(GitError):
        run(tree, "merge", "main")
    (tree / "a.txt").write_text("both\n")
    assert run(repo, "show", f"{removal.remove(repo, str(tree)).changes}:a.txt") == "both"


@pytest.mark.parametrize("folder_is_gone", [False, True])
def test_commits_that_no_branch_has_survive_garbage_collection(repo, tree, folder_is_gone):
    run(tree, "switch", "-q", "--detach")
    left_behind = commit(tree, "one.txt")
    run(tree, "switch", "-q", "--detach", "feat/x")
    current = commit(tree, "two.txt")
    if folder_is_gone:
        shutil.rmtree(tree)
    assert set(removal.inspect(repo, str(tree)).stray_commits) == {left_behind, current}

    saved = removal.remove(repo, str(tree))
    run(repo, "gc", "-q", "--prune=now")

    assert {run(repo, "rev-parse", ref) for ref in saved.commits} == {left_behind, current}
    assert worktrees.registered(repo, str(tree)) is None


def test_edits_that_an_unfinished_rebase_set_aside_are_saved(repo, tree):
    commit(repo, "a.txt", "theirs\n")
    commit(tree, "a.txt", "ours\n")
    (tree / "a.txt").write_text("set aside\n")
    with pytest.raises(GitError):
        run(tree, "rebase", "--autostash", "main")
    [ref] = removal.remove(repo, str(tree)).commits
    assert run(repo, "show", f"{ref}:a.txt") == "set aside"


def test_an_amended_commit_is_kept_without_counting_as_work_at_risk(repo, tree):
    draft = commit(tree, "one.txt")
    run(tree, "commit", "-q", "--amend", "-m", "Reword")
    assert removal.inspect(repo, str(tree)) == ([], [], [])
    assert run(repo, "rev-parse", *removal.remove(repo, str(tree)).commits) == draft


def test_changed_copies_and_nested_repositories_outlive_a_forced_removal(repo, tree):
    Path(repo, ".env").write_text("KEY=1\n")
    Path(repo, "build").mkdir()
    Path(repo, "build/seed").write_text("same")
    worktrees.copy_ignored(repo, checkout_around(str(tree)), [".env", "build", "a.txt"])
    assert removal.inspect(repo, str(tree)).ignored == []
    (tree / ".env").write_text("KEY=2\n")
    (tree / "build/out.o").write_text("binary")
    run(tree, "init", "-q", "build/vendor")
    vendored = commit(tree / "build/vendor", "lib.c")
    run(tree, "init", "-q", "no-commits-yet")
    assert removal.inspect(repo, str(tree)).ignored == ["build/"]

    saved = removal.remove(repo, str(tree), ["build/"])

    assert sorted(saved.moved) == [".env", "build/vendor", "no-commits-yet"]
    assert Path(saved.shelter, ".env").read_text() == "KEY=2\n"
    assert run(Path(saved.shelter, "build/vendor"), "rev-parse", "HEAD") == vendored


def test_ignored_files_that_nobody_agreed_to_lose_are_moved(repo, tree):
    run(tree, "init", "-q", "build/vendor")
    (tree / "build/notes").write_text("mine")
    saved = removal.remove(repo, str(tree))
    assert Path(saved.shelter, "build/notes").read_text() == "mine"
    assert Path(saved.shelter, "build/vendor/.git").is_dir()


def test_a_submodule_keeps_its_commits_and_a_nested_worktree_still_works(sandbox, repo, tree):
    library = str(sandbox.project("library"))
    run(tree, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    run(tree, "commit", "-qm", "Add the library")
    unpushed = commit(tree / "lib", "fix.c")
    run(tree, "worktree", "add", "-q", "build/inner", "-b", "inner")
    (tree / "build/inner/draft").write_text("draft")

    shelter = Path(removal.remove(repo, str(tree), ["build/"]).shelter)
    run(repo, "worktree", "prune")

    assert run(shelter / "lib", "rev-parse", "HEAD") == unpushed
    assert run(shelter / "lib", "status", "--porcelain") == ""
    assert run(shelter / "build/inner", "status", "--porcelain") == "?? draft"


def test_files_in_a_submodule_that_is_not_checked_out_are_named_and_kept(repo, tree):
    run(tree, "update-index", "--add", "--cacheinfo", f"160000,{branches.tip(repo, 'main')},lib")
    run(tree, "commit", "-qm", "Add the library")
    (tree / "lib").mkdir()
    assert removal.inspect(repo, str(tree)).uncommitted == []
    (tree / "lib/patch.c").write_text("mine")
    assert removal.inspect(repo, str(tree)).uncommitted == ["lib"]
    assert Path(removal.remove(repo, str(tree)).shelter, "lib/patch.c").read_text() == "mine"


def test_what_was_staged_in_a_folder_that_is_gone_is_saved(repo, tree):
    (tree / "a.txt").write_text("staged\n")
    run(tree, "add", "a.txt")
    shutil.rmtree(tree)
    assert run(repo, "show", f"{removal.remove(repo, str(tree)).changes}:a.txt") == "staged"


def test_only_the_ignored_files_that_were_named_are_deleted(repo, tree):
    (tree / "build").mkdir()
    (tree / "build/out.o").write_text("binary")
    named = removal.inspect(repo, str(tree)).ignored
    (tree / ".env").write_text("written since")
    assert removal.remove(repo, str(tree), named).moved == [".env"]


def test_nothing_but_a_worktree_of_orbits_making_is_removed(sandbox, repo, tree):
    run(repo, "worktree", "add", "-q", f"{repo}-mine", "-b", "mine")
    locked = worktrees.create(repo, f"{repo}-locked", "locked").top
    run(repo, "worktree", "lock", locked)
    shutil.rmtree(tree)
    tree.mkdir()
    for path in (repo, f"{repo}-mine", locked, str(tree), str(sandbox.home)):
        for delete in (removal.remove, removal.discard_unused):
            with pytest.raises(removal.NotOursError):
                delete(repo, path)
        assert os.path.isdir(path)


@pytest.mark.parametrize("name", ["--force", "-b", "a..b", "a b", "HEAD", "", "x.lock"])
def test_a_name_that_is_no_branch_is_refused(repo, name):
    with pytest.raises(OrbitError, match="not a valid branch name"):
        worktrees.create(repo, f"{repo}-x", name)


def hook(folder, name, body):
    path = Path(folder, name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_a_failed_checkout_hook_leaves_no_worktree_and_no_branch(repo):
    hook(f"{repo}/.git/hooks", "post-checkout", "exit 1")
    with pytest.raises(GitError):
        worktrees.create(repo, f"{repo}-x", "feat/x")
    assert not os.path.exists(f"{repo}-x")
    assert list(branches.tips(repo)) == ["main"]


def test_a_worktree_of_the_users_whose_folder_is_away_survives_a_failed_attempt_at_its_path(repo):
    run(repo, "worktree", "add", "-q", f"{repo}-x", "-b", "mine")
    os.rename(f"{repo}-x", f"{repo}-away")
    with pytest.raises(GitError):
        worktrees.create(repo, f"{repo}-x", "feat/x")
    assert branches.current(f"{repo}-away") == "mine"


def test_the_guards_hold_in_their_worktree_alone(sandbox, repo):
    branch = "feat/$(touch${IFS}pwned)'`x`"
    checkout = worktrees.create(repo, f"{repo}-x", branch)
    guards.install(checkout, branch)
    run(sandbox.home, "init", "-q", "--bare", "remote")
    remote = str(sandbox.home / "remote")
    commit(checkout.top, "b.txt")
    with pytest.raises(GitError):
        run(checkout.top, "push", remote, "HEAD")
    run(repo, "push", remote, branch)
    run(checkout.top, "switch", "-qc", "elsewhere")
    with pytest.raises(GitError, match="commits to feat/"):
        commit(checkout.top, "c.txt")
    commit(repo, "d.txt")
    assert not list(sandbox.root.rglob("pwned"))


def test_the_users_hooks_still_run_wherever_they_are_and_whenever_they_come(sandbox, repo, tree):
    log = sandbox.home / "log"
    hook(f"{repo}/.git/hooks", "commit-msg", f'cat "$1" >> {log}')
    guards.install(checkout_around(str(tree)), "feat/x")
    hook(f"{repo}/.git/hooks", "post-commit", f"echo later >> {log}")
    commit(tree, "b.txt")
    assert log.read_text() == "Write b.txt\nlater\n"

    hook(tree / ".husky", "pre-commit", "echo lint failed >&2; exit 1")
    run(tree, "config", "core.hooksPath", ".husky")
    with pytest.raises(GitError, match="lint failed"):
        commit(tree, "c.txt")
    run(tree, "switch", "-qc", "elsewhere")
    with pytest.raises(GitError, match="commits to feat/x only"):
        commit(tree, "c.txt")


def test_a_rebase_that_conflicts_changes_nothing(repo, tree):
    commit(repo, "a.txt", "theirs\n")
    before = commit(tree, "a.txt", "ours\n")
    with pytest.raises(OrbitError, match="cannot rebase feat/x on main"):
        branches.rebase(str(tree), "main")
    assert (branches.current(str(tree)), branches.tip(repo, "feat/x")) == ("feat/x", before)
