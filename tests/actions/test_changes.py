"""Collisions, the diff, and fresh worktrees."""

import json

import pytest

from lab import records
from lab.panes import row_when
from orbit.actions.worktree import fresh_worktree
from orbit.errors import OrbitError
from orbit.git.changes import MOST_BYTES, changes
from orbit.sessions.evidence.collisions import Edit, find_clashes


def test_live_sessions_that_edit_one_file_are_warned_across_agents_and_worktrees(lab):
    repo, unrelated = lab.project(), lab.project("work/other")
    sibling = repo.with_name("api-fix")
    lab.run("git", "worktree", "add", "-q", "-b", "fix", sibling, cwd=repo)
    lab.project("work/api-fix")

    def claude_writes(folder, name):
        call = json.dumps({"file_path": str(folder / name), "content": "x"})
        words = ("--prompt", f"TOOL: Write {call}", "--", "--permission-mode", "acceptEdits")
        session = lab.orbit("new", "claude", "--detach", *words, cwd=folder).stdout.strip()
        return row_when(lab, session, unread=True)["id"]

    first, apart = claude_writes(repo, "app.py"), claude_writes(unrelated, "app.py")
    assert not any("alerts" in row for row in lab.rows())
    patch = "*** Begin Patch\n*** Add File: app.py\n+y\n*** End Patch"
    call = json.dumps({"cmd": f"apply_patch <<'END'\n{patch}\nEND"})
    words = ("--detach", "--prompt", f"TOOL: exec_command {call}")
    second = lab.orbit("new", "codex", *words, cwd=sibling).stdout.strip()
    row_when(lab, second, unread=True)

    (alert,) = lab.row(first)["alerts"]
    assert alert.startswith("app.py: also edited by codex")
    assert alert.endswith(f"({second[:8]}), in the worktree ~/work/api-fix")
    assert first[:8] in lab.row(second)["alerts"][0]
    assert "alerts" not in lab.row(apart)
    lab.orbit("kill", second)
    assert "alerts" not in lab.row(first)


@pytest.fixture
def busy_branch(sandbox):
    repo = sandbox.project()
    (repo / "old.txt").write_text("one\ntwo\n")
    sandbox.run("sh", "-c", "git add .; git commit -qm Old; git switch -qc fix", cwd=repo)
    (repo / "committed.txt").write_text("kept\n")
    sandbox.run("sh", "-c", "git add .; git commit -qm New", cwd=repo)
    (repo / "old.txt").write_text("one\n\x1b[2J[bold]deux\n")
    (repo / "né w.txt").write_text("untracked\n")
    (repo / "large.txt").write_text("x\n" * 1_000_000)
    sandbox.run("git", "init", "-q", "nested", cwd=repo)
    sandbox.run("git", "config", "diff.external", "touch ran", cwd=repo)
    return repo


def test_the_diff_has_the_branchs_commits_and_untracked_files_and_changes_nothing(
    sandbox, busy_branch
):
    session = records.save(sandbox.home, records.prompt("Fix it", busy_branch)).stem
    index = (busy_branch / ".git/index").read_bytes()

    whole = sandbox.orbit("diff", session).stdout
    assert all(text in whole for text in ("+kept", "-two", "+untracked", "large.txt differ"))
    assert "+kept" not in sandbox.orbit("diff", session, "--uncommitted").stdout

    dashboard = sandbox.dashboard()
    dashboard.wait_for("Fix it")
    dashboard.press("c")
    dashboard.wait_for("since main", "4 files", "+␛[2J[bold]deux", "▸ né w.txt  new file", "+kept")
    dashboard.press("m")
    dashboard.wait_for("uncommitted", "3 files")
    dashboard.press("Escape")
    dashboard.wait_for("SESSIONS")
    assert (busy_branch / ".git/index").read_bytes() == index
    assert not (busy_branch / "ran").exists()


def test_a_huge_diff_is_cut_and_a_repository_with_no_commit_has_one(sandbox):
    sandbox.run("git", "init", "-q", "new")
    for number in range(6):
        (sandbox.home / f"new/{number}").write_text(f"line {number} {'x' * 90}\n" * 9000)
    found = changes(str(sandbox.home / "new"))
    assert (found.is_cut, len(found.patch)) == (True, MOST_BYTES)
    with pytest.raises(OrbitError, match="not in a git repository"):
        changes(str(sandbox.home))


def test_a_fresh_worktree_is_named_after_its_task_and_undone_if_nothing_starts(sandbox):
    repo = sandbox.project()
    (repo / "src").mkdir()
    (repo / "src/a").touch()
    sandbox.run("sh", "-c", "git add .; git commit -qm A", cwd=repo)

    with fresh_worktree(str(repo / "src"), "@codex Fix the --flaky $(test) now please") as first:
        assert first == f"{repo}-fix-the-flaky-test/src"
    with (
        pytest.raises(OrbitError, match="no tmux"),
        fresh_worktree(first, "Fix the flaky test") as second,
    ):
        assert second == f"{repo}-fix-the-flaky-test-2/src"
        raise OrbitError("no tmux")

    branches = sandbox.run("git", "branch", "--format=%(refname:short)", cwd=repo).stdout.split()
    assert branches == ["main", "orbit/fix-the-flaky-test"]
    assert sorted(path.name for path in repo.parent.iterdir()) == ["api", "api-fix-the-flaky-test"]


def test_a_clash_names_a_few_files_and_an_inherited_edit_is_none():
    def edits(checkout, at, *names):
        return {("repo", name): Edit(checkout, at) for name in names}

    parent, fork = edits("/api", "1", *"abcde"), edits("/api", "1", "a")
    apart, beside = edits("/api-fix", "2", *"bcdez"), edits("/api", "3", "e")

    clashes = find_clashes({"parent": parent, "fork": fork, "apart": apart, "beside": beside})

    assert clashes["parent"] == [("beside", None, "e"), ("apart", "/api-fix", "b, c, d and 1 more")]
    assert "fork" not in clashes
