import json
import os
import resource
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing, suppress

import psutil
import pytest

from lab.records import append, prompt, reply, save, session
from lab.sandbox import ORBIT
from lab.waiting import eventually
from orbit.agents.claude.transcript import ClaudeTranscript
from orbit.config.settings import Config
from orbit.sessions.glimpse import glimpse
from orbit.sessions.index import ahead, haste
from orbit.sessions.index.sweep import sweep
from orbit.sessions.monitor import Monitor, take_snapshot
from orbit.sessions.report import report

MANY = 2000


def rows():
    snapshot = take_snapshot(Config())
    assert snapshot.warnings == ()
    return {row.id: row for row in snapshot.sessions}


def index_file(sandbox):
    return next((sandbox.home / ".cache/orbit").glob("index-*.db"), None)


def prose(sandbox):
    with closing(sqlite3.connect(index_file(sandbox))) as db:
        return b"".join(text for (text,) in db.execute("SELECT text FROM prose ORDER BY rowid"))


@pytest.fixture
def many(sandbox):
    """Enough sessions to be shared among workers, and their token counts."""
    return {session(sandbox.home, f"task {n}", tokens=n + 1).stem: n + 1 for n in range(MANY)}


def tokens_of(output):
    return {row["id"]: row["tokens"] for row in json.loads(output)}


def test_only_appended_lines_are_read_and_a_half_written_one_waits(sandbox, monkeypatch):
    path = save(sandbox.home, prompt("one"), reply("first", 10))
    assert rows()[path.stem].tokens == 10
    fed, feed = [], ClaudeTranscript.feed
    monkeypatch.setattr(
        ClaudeTranscript,
        "feed",
        lambda self, lines, said: (fed.extend(new := list(lines)), feed(self, new, said)),
    )

    line = reply("second", 5)
    append(path, line[:40])
    assert rows()[path.stem].tokens == 10
    append(path, line[40:])

    assert rows()[path.stem].tokens == 15
    assert fed == [line]
    assert prose(sandbox) == b"\0uone\0afirst\0asecond"


@pytest.mark.parametrize("text", ["n", "new", "a much longer one"])
@pytest.mark.parametrize("in_place", [True, False])
def test_a_rewritten_file_is_read_afresh(sandbox, text, in_place):
    path = save(sandbox.home, prompt("old", at=1000))
    os.utime(path, (1000, 1000))
    assert rows()[path.stem].title == "old"

    target = path if in_place else path.with_suffix(".new")
    target.write_bytes(prompt(text, at=1000))
    target.rename(path)

    assert (rows()[path.stem].title, rows()[path.stem].messages) == (text, 1)
    assert prose(sandbox) == f"\0u{text}".encode()


def test_a_moved_file_keeps_one_row_and_a_deleted_one_leaves_no_trace(sandbox):
    path = save(sandbox.home, prompt("zqxsecret"), reply("ok", 10))
    with Monitor(Config()) as monitor:
        monitor.snapshot()
        moved = path.parent.rename(path.parent.with_name("-elsewhere")) / path.name
        assert [(r.path, r.tokens, r.messages) for r in monitor.snapshot().sessions] == [
            (str(moved), 10, 2)
        ]
        moved.unlink()
        assert monitor.snapshot().sessions == ()
    assert not any(b"zqxsecret" in f.read_bytes() for f in index_file(sandbox).parent.iterdir())


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"junk" * 5000,
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:20_000] + b"\xff" * (len(data) - 20_000),
    ],
    ids=["junk", "empty", "cut", "overwritten"],
)
def test_a_corrupt_index_is_rebuilt_without_a_word(sandbox, damage):
    session(sandbox.home, "one")
    before = sandbox.orbit("--json").stdout
    index_file(sandbox).write_bytes(damage(index_file(sandbox).read_bytes()))

    done = sandbox.orbit("--json")

    assert (done.stdout, done.stderr) == (before, "")
    assert prose(sandbox).startswith(b"\0uone")


def test_a_monitor_carries_on_when_the_cache_is_deleted_under_it(sandbox):
    session(sandbox.home, "one")
    with Monitor(Config()) as monitor:
        before = monitor.snapshot()
        shutil.rmtree(sandbox.home / ".cache")
        assert monitor.snapshot(sweep=False) == before
    assert index_file(sandbox)


def test_a_first_run_leaves_no_log_for_later_ones_to_read_through(sandbox, many):
    assert len(sandbox.rows()) == MANY
    assert not list(sandbox.home.glob(".cache/orbit/*-wal"))


@pytest.mark.parametrize("written_since", [False, True])
def test_after_a_restart_an_index_is_trusted_only_if_it_was_on_disk(
    sandbox, many, monkeypatch, written_since
):
    rows()
    if written_since:
        session(sandbox.home, "a later one")
        rows()
    with closing(sqlite3.connect(index_file(sandbox), isolation_level=None)) as db:
        db.execute("UPDATE sessions SET title = 'as stored'")
    assert {row.title for row in rows().values()} == {"as stored"}

    monkeypatch.setattr(haste, "_this_boot", lambda: 2)

    assert ({row.title for row in rows().values()} == {"as stored"}) == written_since


def test_the_index_is_private(sandbox):
    session(sandbox.home, "one")
    with Monitor(Config()) as monitor:
        monitor.snapshot()
        folder = index_file(sandbox).parent
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {0o600}


def test_with_no_cache_folder_to_be_had_it_lists_from_memory(sandbox):
    path = session(sandbox.home, "one")
    (sandbox.home / ".cache").write_text("in the way")
    done = sandbox.orbit("--json")
    assert tokens_of(done.stdout) == {path.stem: 100}
    assert done.stderr.count("\n") == 1
    assert ".cache/orbit/index-" in done.stderr


@pytest.mark.parametrize("room", [0, 400_000])
def test_a_full_disk_costs_only_the_cache(sandbox, many, room):
    done = subprocess.run(
        [ORBIT, "--json"],
        env=sandbox.env,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, tokens_of(done.stdout)) == (0, many)
    assert "indexing in memory" in done.stderr
    after = sandbox.orbit("--json")
    assert (tokens_of(after.stdout), after.stderr) == (many, "")


def test_several_orbits_index_at_once(sandbox, many):
    options = {"env": sandbox.env, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    for orbit in [subprocess.Popen([ORBIT, "--json"], **options) for _ in range(4)]:
        output, errors = orbit.communicate()
        assert (tokens_of(output), errors) == (many, b"")
    assert prose(sandbox).count(b"\0") == 2 * MANY


def test_an_index_that_was_killed_part_way_is_finished_by_the_next_run(sandbox, many):
    def written():
        return sum(file.stat().st_size for file in sandbox.home.glob(".cache/orbit/*.db"))

    for size in (1, 400_000, 1_200_000):
        orbit = psutil.Popen([ORBIT, "--json"], env=sandbox.env, stdout=subprocess.PIPE)
        eventually(lambda size=size: written() >= size, interval=0.001)
        for process in [*orbit.children(), orbit]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        orbit.communicate()

    done = sandbox.orbit("--json")
    assert (tokens_of(done.stdout), done.stderr) == (many, "")
    assert prose(sandbox).count(b"\0") == 2 * MANY


def test_a_listing_is_whole_when_its_workers_are_killed(sandbox, many):
    orbit = psutil.Popen([ORBIT, "--json"], env=sandbox.env, stdout=subprocess.PIPE)

    def is_under_way():
        return any(f.stat().st_size > 400_000 for f in sandbox.home.glob(".cache/orbit/*.db"))

    eventually(is_under_way, interval=0.001)
    for worker in orbit.children():
        with suppress(psutil.NoSuchProcess):
            worker.kill()

    assert tokens_of(orbit.communicate()[0]) == many


def test_a_refused_command_line_leaves_a_large_backlog_unread(sandbox, many):
    # It returns only once every process that holds its output has ended.
    assert sandbox.orbit("--json", "--nonsense", check=False).returncode == 2
    assert not prose(sandbox)


def test_a_report_has_what_another_orbit_indexed_just_before_its_sweep(sandbox, monkeypatch):
    path, indexed = session(sandbox.home, "one"), sandbox.home / "indexed"
    monkeypatch.setattr(ahead, "sweep", lambda *both: eventually(indexed.exists) and sweep(*both))

    def answer(_, snapshot):
        rows()
        indexed.touch()
        return [row.id for row in snapshot.sessions]

    assert report(Config(), answer) == [path.stem]


def test_a_stream_shows_progress_then_every_row_and_later_ones(sandbox, many):
    with Monitor(Config(), streaming=True) as monitor:
        stream = monitor.stream()
        assert next(stream).progress == 0
        done = next(snapshot for snapshot in stream if snapshot.progress is None)
        assert {row.id: row.tokens for row in done.sessions} == many

        newest = session(sandbox.home, "a later one", hours=0)
        assert next(stream).sessions[0].id == newest.stem


def test_the_first_frame_has_every_row_and_the_top_ones_whole(many):
    whole = take_snapshot(Config()).sessions

    first = glimpse(Config())().sessions

    assert first[:50] == whole[:50]
    assert first[50:] == tuple(row._replace(last_prompt=None) for row in whole[50:])


def test_a_gigabyte_transcript_is_indexed_in_little_memory_and_its_end_is_found(sandbox):
    output = {"role": "user", "content": [{"tool_use_id": "a", "content": "x" * 2**20}]}
    result = json.dumps({"type": "user", "message": output}, separators=(",", ":")).encode()
    path = save(sandbox.home, prompt("Begin"))
    for _ in range(1024):
        append(path, result, b"\n", reply("Onward " * 1000, tokens=10))
    append(path, prompt("A needle at the end"))

    capped = ("sh", "-c", 'ulimit -d 120000; exec "$@"', "sh", ORBIT)
    (row,) = json.loads(sandbox.run(*capped, "search", "needle", "--json").stdout)
    assert (row["messages"], row["tokens"]) == (1026, 10240)
