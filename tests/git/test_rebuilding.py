"""Bringing back a deleted worktree loses nothing that its git dir still held."""

import shutil

import pytest

from lab.waves import Wave
from orbit.actions.rebuild import plan_rebuild, rebuild
from orbit.errors import OrbitError
from orbit.model import Session


@pytest.fixture
def repo(sandbox):
    repo = Wave(sandbox, sandbox.project())
    repo.commit("pkg/deep/file")
    return repo


@pytest.fixture
def tree(repo):
    path = repo.repo.parent / "trees/feat"
    repo.git("worktree", "add", "-b", "feat", path)
    return path


def bring_back(cwd):
    session = Session("claude", "id", cwd=str(cwd), branch="feat")
    return rebuild(plan_rebuild(session, []), session)


def test_stray_commits_staged_files_and_submodule_histories_are_saved_first(sandbox, repo, tree):
    library = sandbox.project("library")
    repo.git("switch", "--detach", cwd=tree)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib", cwd=tree)
    repo.commit("stray", "on no branch", cwd=tree)
    repo.commit("inner", "in the submodule", cwd=tree / "lib")
    (tree / "new").write_text("only staged")
    repo.git("add", "new", cwd=tree)
    shutil.rmtree(tree)

    repo.git("worktree", "lock", tree)
    with pytest.raises(OrbitError, match="is locked"):
        bring_back(tree)
    assert repo.git("for-each-ref", "refs/orbit") == ""
    repo.git("worktree", "unlock", tree)
    staged, stray, moved = bring_back(tree)

    assert repo.git("branch", "--show-current", cwd=tree) == "feat"
    assert repo.git("show", f"{staged.split()[-1]}:new") == "only staged"
    assert repo.git("show", f"{stray.split()[-1]}:stray") == "on no branch"
    [history] = sandbox.home.glob(".local/state/orbit/saved/*/*/git-dir/modules/lib")
    assert str(history.parents[2]) in moved
    place = f"--git-dir={history}", f"--work-tree={tree}"
    assert repo.git(*place, "show", "HEAD:inner") == "in the submodule"


@pytest.mark.parametrize("inside", ["", "pkg", "pkg/deep"])
def test_the_worktree_comes_back_at_its_top_wherever_the_session_ran(repo, tree, inside):
    repo.git("worktree", "remove", tree)
    tree.parent.rmdir()

    assert bring_back(tree / inside) == []

    assert repo.git("rev-parse", "--show-toplevel", cwd=tree / inside) == str(tree)
