import json
import os
import shutil
import stat
import time
from pathlib import Path

import pytest

from lab import records, traffic
from lab.records import append, prompt, reply
from lab.sandbox import ORBIT
from lab.summarisers import Summariser
from lab.waiting import eventually
from orbit.config.settings import Config
from orbit.records import kept
from orbit.sessions.index.catalogue import Catalogue
from orbit.sessions.monitor import Monitor


def found(sandbox, text):
    return [row["id"] for row in json.loads(sandbox.orbit("search", "--json", text).stdout)]


def files_holding(sandbox, text):
    own = [*sandbox.home.glob(".cache/**/*"), *sandbox.home.glob(".local/**/*")]
    # The cached config holds the stand-in summariser's words.
    own = [file for file in own if file != sandbox.home / ".cache/orbit/config"]
    return [file for file in own if file.is_file() and text.encode() in file.read_bytes()]


def test_a_pinned_session_outlives_its_transcript_and_an_unpinned_one_leaves_nothing(sandbox):
    Summariser(sandbox)
    pinned, loose = (records.session(sandbox.home, title) for title in ("Keep okapi", "Lose zebra"))
    for path in (pinned, loose):
        sandbox.orbit("summary", path.stem)
    sandbox.orbit("rename", loose.stem, "A zebra of mine")
    sandbox.orbit("pin", pinned.stem)
    append(pinned, prompt("said after the pin"))
    before = sandbox.row(pinned.stem)
    original = pinned.read_bytes()

    pinned.unlink()
    loose.unlink()

    [row] = sandbox.rows()
    assert row == before | {"path": row["path"]} and row["pinned"]
    assert Path(row["path"]).read_bytes() == original
    assert stat.S_IMODE(Path(row["path"]).stat().st_mode) == 0o600
    assert found(sandbox, "after the pin") == [pinned.stem]
    assert "Keep okapi" in sandbox.orbit("show", pinned.stem).stdout
    assert sandbox.orbit("summary", "--cached", pinned.stem).stdout == "Gist number 1.\n"
    assert files_holding(sandbox, "zebra") == files_holding(sandbox, "Gist number 2") == []

    assert "only copy" in sandbox.orbit("pin", "--undo", pinned.stem, check=False).stderr
    assert len(sandbox.rows()) == 1
    sandbox.orbit("pin", "--undo", "--force", pinned.stem)
    assert sandbox.rows() == files_holding(sandbox, "okapi") == files_holding(sandbox, "Gist") == []


def test_a_summary_stays_while_its_store_is_only_out_of_sight(sandbox):
    Summariser(sandbox)
    path = records.session(sandbox.home, "Work")
    sandbox.orbit("summary", path.stem)

    sandbox.orbit("--json", env={"CLAUDE_CONFIG_DIR": str(sandbox.root)})
    (sandbox.home / ".claude").rename(sandbox.home / "unmounted")
    assert sandbox.rows() == []
    (sandbox.home / "unmounted").rename(sandbox.home / ".claude")
    shutil.rmtree(sandbox.home / ".cache")

    assert sandbox.orbit("summary", "--cached", path.stem).stdout == "Gist number 1.\n"


def test_the_copy_follows_a_move_and_a_rewrite_but_not_an_emptying(sandbox):
    path = records.session(sandbox.home, "First")
    sandbox.orbit("pin", path.stem)
    moved = path.parent.with_name("-moved") / path.name
    moved.parent.mkdir()
    path.rename(moved)
    assert sandbox.row(path.stem)["messages"] == 2

    moved.write_bytes(prompt("Rewritten") + reply("at greater length " * 50) + reply("again"))
    sandbox.rows()
    moved.write_bytes(b"")
    sandbox.rows()
    moved.unlink()

    row = sandbox.row(path.stem)
    assert (row["title"], row["last_prompt"], row["messages"]) == ("First", "Rewritten", 5)


@pytest.mark.parametrize("slug", ["-work-api", "-elsewhere"])
def test_history_outlives_a_transcript_that_is_made_again_without_it(sandbox, slug):
    path = records.session(sandbox.home, "First okapi")
    sandbox.orbit("pin", path.stem)
    whole = path.read_bytes()
    for text in ("Second", "Third"):
        path.unlink()
        turn = prompt(text), reply("Done")
        path = records.save(sandbox.home, *turn, session_id=path.stem, slug=slug)
        whole += path.read_bytes()
        assert kept.is_only_copy(path.stem)
        shown = sandbox.orbit("show", path.stem).stdout

    assert shown.rindex("First okapi") < shown.index("Second") < shown.index("Third")
    assert found(sandbox, "okapi") == [path.stem] and sandbox.row(path.stem)["messages"] == 6
    assert "only copy" in sandbox.orbit("pin", "--undo", path.stem, check=False).stderr

    # Brought back from a backup, nothing is counted twice and orbit's copy is not the only one.
    path.write_bytes(whole)
    assert sandbox.row(path.stem)["messages"] == 6
    sandbox.orbit("pin", "--undo", path.stem)


def test_the_first_search_after_a_rewrite_finds_what_only_the_copy_has(sandbox):
    path = records.session(sandbox.home, "First okapi")
    sandbox.orbit("pin", path.stem)
    path.unlink()
    records.save(sandbox.home, prompt("Second"), session_id=path.stem, slug=path.parent.name)
    # Indexed, but not yet listed.
    Catalogue().update_all()

    assert found(sandbox, "okapi") == [path.stem]


@pytest.mark.parametrize("stub", [b"", b'{"type":"last-prompt","lastPrompt":"x"}\n'])
def test_a_transcript_with_no_conversation_left_counts_as_deleted(sandbox, stub):
    path = records.session(sandbox.home, "Work")
    sandbox.orbit("pin", path.stem)
    original = path.read_bytes()
    path.write_bytes(stub)

    assert sandbox.row(path.stem)["messages"] == 2
    assert "only copy" in sandbox.orbit("pin", "--undo", path.stem, check=False).stderr

    kept.put_back(path.stem)
    row = sandbox.row(path.stem)
    assert (path.read_bytes(), row["path"], row["messages"]) == (original + stub, str(path), 2)
    assert not kept.is_only_copy(path.stem)


@pytest.mark.parametrize("session", ["bbd170c3", "01a2d74d", "01a2d74f", "11111111"])
def test_each_agents_copy_reads_as_its_original_did(sandbox, session):
    traffic.install_samples(sandbox.home)
    sandbox.orbit("pin", session)
    [before] = [row for row in sandbox.rows() if row.get("pinned")]

    for folder in (".claude/projects", ".codex/sessions", ".copilot/session-state"):
        shutil.rmtree(sandbox.home / folder)

    after = sandbox.row(before["id"])
    assert after == before | {"path": after["path"]}


def test_resuming_puts_the_transcript_back_and_the_model_gets_its_history(lab):
    lab.run("claude", "-p", cwd=lab.project(), stdin="Remember the okapi")
    [row] = lab.rows()
    transcript = Path(row["path"])
    lab.orbit("pin", row["id"])
    shutil.rmtree(transcript.parent)
    started = time.time()

    lab.orbit("resume", row["id"], "--detach")
    lab.orbit("send", row["id"], "SAY: still here")

    eventually(lambda: found(lab, "still here") and lab.row(row["id"])["messages"] == 4)
    assert lab.row(row["id"])["path"] == row["path"] and transcript.stat().st_mtime > started - 2
    sent = [line for line in lab.anthropic_log.read_text().splitlines() if "still here" in line]
    assert any("Remember the okapi" in line for line in sent)


def test_bad_input_changes_nothing(sandbox):
    path = records.session(sandbox.home, "Work")
    sandbox.orbit("rename", path.stem, "Mine")

    assert "limited to" in sandbox.orbit("rename", path.stem, "x" * 201, check=False).stderr
    assert sandbox.row(path.stem)["title"] == "Mine"

    marks = sandbox.home / ".local/state/orbit/marks.json"
    marks.write_text(damaged := '{"version": 1, "sessions": {"a": {"pinned": 3}}}')
    assert "damaged" in sandbox.orbit("pin", path.stem, check=False).stderr
    listing = sandbox.orbit("--list")
    assert "Work" in listing.stdout and "damaged" in listing.stderr
    assert marks.read_text() == damaged


def test_a_pin_that_cannot_be_copied_is_undone_and_a_crashed_copy_is_mended(sandbox):
    path = records.save(sandbox.home, prompt("Big"), traffic.command("cat", "x" * 2_000_000))
    sandbox.rows()
    # No file may pass 1,000 blocks, as on a disk that fills up.
    limited = "sh", "-c", 'ulimit -f 1000; exec "$@"', "sh", ORBIT

    failed = sandbox.run(*limited, "pin", path.stem, check=False)

    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert "cannot keep a copy" in failed.stderr and "pinned" not in sandbox.row(path.stem)
    assert files_holding(sandbox, "x" * 1000) == []

    sandbox.orbit("pin", path.stem)
    [copy] = files_holding(sandbox, "x" * 1000)
    # What a kill leaves in the middle of a whole copy, and of an addition.
    (copy.parent / ".orbit.tmp").write_bytes(b"x" * 5000)
    copy.write_bytes(b"y")
    sandbox.rows()
    os.truncate(copy, 1_000_000)
    sandbox.rows()

    assert copy.read_bytes() == path.read_bytes() and list(copy.parent.iterdir()) == [copy]


def test_a_copy_gives_way_as_soon_as_its_original_is_back(sandbox):
    path = records.session(sandbox.home, "Work")
    sandbox.orbit("pin", path.stem)
    path.unlink()
    sandbox.rows()

    kept.put_back(path.stem)
    with Monitor(Config(), live_only=True) as monitor:
        monitor.catalogue.update_session("claude", path.stem, [str(path)])
        row = monitor.catalogue.row(path.stem)

    assert (row.messages, row.path) == (2, str(path))


def test_the_dashboard_pins_renames_and_hides(sandbox):
    records.session(sandbox.home, "Newer", hours=1)
    path = records.session(sandbox.home, "Older", hours=2)
    original = path.read_bytes()
    dashboard = sandbox.dashboard()
    dashboard.wait_for("Older")

    dashboard.press("a", "h", "h")
    dashboard.wait_for("No longer hidden.")
    dashboard.press("h", "a")
    dashboard.wait_until_gone("Newer")
    dashboard.press("a")
    dashboard.wait_for("Newer", " hidden ")
    dashboard.press("P", "e", "C-u")
    dashboard.type("[b]My name\r")
    screen = dashboard.wait_for("★", "     [b]My name")
    assert screen.index("     [b]My name") < screen.index("     Newer")
    assert path.read_bytes() == original
    dashboard.press("e", "C-u", "Enter")
    dashboard.wait_for("     Older")

    eventually(lambda: list(sandbox.home.glob(".local/state/orbit/kept/**/*.jsonl")))
    path.unlink()
    dashboard.press("P")
    dashboard.wait_for("only copy")
    dashboard.press("y")
    dashboard.wait_for("1 of 1 session")
