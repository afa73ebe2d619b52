"""What version 1 stored for a wave opens whole. Never edit the fixtures: add a new version's."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from orbit import paths
from orbit.errors import OrbitError
from orbit.git import worktrees
from orbit.git.layout import Checkout
from orbit.git.removal import Saved
from orbit.records import waves
from orbit.wave.broker import messages, notebook, protocol, views
from orbit.wave.broker.publish import open_journal, publishing
from orbit.wave.broker.summaries import summary
from orbit.wave.config import trust
from orbit.wave.host.courier import letter

V1 = Path(__file__).parent / "waves/v1"
# When the wave began.
T = 1_800_000_000


def assert_holds(record, **fields):
    """By name, as the journal stores them by position. A later version may have more."""
    assert {name: getattr(record, name) for name in fields} == fields


@pytest.fixture
def receipt():
    os.makedirs(waves.folder("paw-shop"))
    shutil.copy(V1 / "receipt.json", waves.folder("paw-shop"))
    receipt = waves.load("paw-shop")
    with closing(sqlite3.connect(receipt.journal_path)) as db:
        db.executescript((V1 / "journal.sql").read_text(encoding="utf-8"))
    return receipt


@pytest.fixture
def journal(receipt):
    with open_journal(receipt) as journal:
        yield journal


def test_the_receipt(receipt):
    assert_holds(
        receipt,
        repo_path="/code/shop",
        git_dir="/code/shop/.git",
        project_name="shop",
        created_at="2027-01-15T08:00:00Z",
        status="paused",
        mode="supervisor",
        default_branch="trunk",
        dashboard_pane="%0",
        launched_at=T,
        broker_url=f"http://127.0.0.1:9119/{'5ec2e7' * 5}00",
        broker_authority="a0" * 32,
    )
    auth, api = receipt.worktrees
    assert_holds(
        auth,
        agent_id="feat-auth",
        branch="feat/auth",
        worktree_path="/code/shop-feat-auth",
        cli="claude",
        branch_created=True,
        base_branch="main",
        pane="%1",
        cli_session_id="0b5e1f3a-7c42-4d19-9a60-2f8d3c6b7e01",
        spec_id="add-login",
        task="Add a login form.\nLock out after 5 tries ✓",
        owned_files=("src/login.py",),
    )
    assert_holds(api, branch_created=False, pending_boot_prompt="You are feat-api.")


def test_the_log_the_inboxes_and_the_lessons(journal):
    log = journal.entries(0)
    assert [entry["seq"] for entry in log] == list(range(1, 24))
    assert {entry["message"]["type"] for entry in log} <= protocol.KINDS.keys()
    assert all(summary(entry["message"]) for entry in log)
    assert (log[13]["timestamp_unix_secs"], summary(log[13]["message"])) == (T + 30, "Per línea?")
    inbox = [entry["seq"] for entry in journal.entries(0, inbox="supervisor")]
    assert inbox == [4, 5, 14, 16, 18, 19, 23]
    assert (
        letter(journal, "feat-api")[0] == "[wave] Feedback from supervisor:\n[doc audit] Say why."
    )
    assert notebook.sections(notebook.unwritten(journal).values()) == {
        "Doc gap": ['Rounding: {"asked": 1}']
    }


def test_the_roster(journal):
    state = journal.read()
    rows = [(row["agent_id"], row["cli"], row["status"]) for row in views.roster(state, T)]
    assert rows == [
        ("feat-api", "codex", "blocked"),
        ("feat-auth", "claude", "verified"),
        ("supervisor", "copilot", "working"),
    ]
    assert_holds(state.agents["supervisor"], cli="claude", phase="watching")
    assert_holds(
        state.agents["feat-api"],
        status_at=T + 30,
        seen_at=T + 30,
        files=["routes.py"],
        reported="working\n",
        observed="working",
        observed_phase="stuck-on-prompt",
        observed_message="asks permission: npm test",
        blocked_at=T + 30,
        blocked_on="feat-auth",
        block_heard=True,
        corrections=1,
        mail_seq=21,
        told_seq=20,
    )
    assert_holds(state.questions["feat-api"], texts=["Which port?"], since=T + 30, latest_at=T + 30)
    assert_holds(state.clock, epoch=T * 1000, progress_at=T + 40, resting=True, review_at=T + 610)
    assert_holds(
        state.worktrees["feat-auth"],
        path="/code/shop-feat-auth",
        spec_id="add-login",
        branch="feat/auth",
        head="1" * 40,
        reflog=f"{'1' * 40} HEAD@{{{T - 10}}} reset: moving to HEAD",
        moved_at=T,
        ticked=2,
    )
    assert_holds(
        state.rules,
        stall_seconds=600,
        republish_seconds=30,
        nudge_on_commit=True,
        conflicts=True,
        window_seconds=90,
        warn_on_intent_overlap=True,
        escalate_on_violation=False,
        learnings=True,
        publish_learnings=False,
    )
    assert_holds(state.marks["log"], seq=23, size=4950)


def test_the_wave_carries_on_and_raises_no_conflict_a_second_time(journal):
    with publishing(journal, T + 500) as transaction:
        transaction.review_conflicts()
        assert transaction.say(messages.status("feat-api")) == 24
    state = journal.read()
    assert_holds(
        state.intents["feat-api"],
        files={"routes.py": [{"kind": "range", "start_line": 3, "end_line": 9}]},
        summary="Add routes",
        lapses_at=T + 610,
    )
    assert [(one["shape"], one["files"]) for one in views.conflicts(state, T + 500)] == [
        ("forward", ["routes.py"]),
        ("in-flight", ["routes.py"]),
    ]
    assert list(state.acknowledgements) == ["in-flight feat-api feat-auth routes.py"]


def test_a_later_versions_journal_is_refused(receipt):
    with closing(sqlite3.connect(receipt.journal_path)) as db:
        db.execute("PRAGMA user_version = 999")
    with pytest.raises(OrbitError, match="newer orbit"):
        open_journal(receipt)


def test_what_was_trusted_stays_trusted():
    os.makedirs(paths.state(), exist_ok=True)
    shutil.copy(V1 / "trusted-repositories.json", paths.state())
    clis = {"aider": {"command": "aider --no-git"}, "other": {"command": "aider --no-git"}}
    asked = {"worktree": {"setup": "npm ci"}, "clis": clis}
    assert list(trust.untrusted("/code/shop", asked)) == [("clis", "other", "command")]


def test_a_worktree_is_still_known_as_orbits_own():
    mark = worktrees.mark_of(Checkout("/code/shop-feat-auth", str(V1), "/code/shop/.git"))
    assert_holds(mark, copied={".env": "3" * 64}, scrap="/code/shop-feat-auth.scrap")
    assert Saved(*mark.saved).explain() == [
        "Saved the uncommitted work. Restore: git stash apply refs/orbit/saved/a/changes",
        "Kept a commit that no branch had: git branch NAME refs/orbit/saved/a/1",
        "Moved to /state/saved/a: vendor",
    ]
