"""OpenCode's database and screens, in the shapes that are slow to bring about."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from orbit.agents.contract.launch import Plan
from orbit.agents.opencode import launch, log, store
from orbit.agents.opencode.inputbox import read_box
from orbit.agents.running import Instance
from orbit.config.settings import Config
from orbit.model import State
from orbit.sessions.monitor import take_snapshot

# As in older versions, there is no `event_sequence`.
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE session (id, parent_id, title, directory, time_created, time_updated);
CREATE TABLE message (id, session_id, time_created, time_updated, data);
CREATE TABLE part (id, message_id, session_id, time_updated, data);
"""
TOKENS = {"input": 50, "output": 7, "reasoning": 3, "cache": {"read": 30, "write": 10}}


@pytest.fixture
def database(sandbox):
    path = sandbox.home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    return path


def write(path, sessions=(), turns=(), **fields):
    is_new = not path.exists()
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(SCHEMA if is_new else "")
        for session, parent, created in sessions:
            row = session, parent, "New session - 2027-01-04", "/work/api", created, created
            db.execute("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?)", row)
        for session, role, at, text in turns:
            key = f"{session}-{at}"
            turn = {"role": role, "time": {"created": at, "completed": at}, "tokens": TOKENS}
            row = key, session, at, at, json.dumps(turn | fields)
            db.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", row)
            row = key, key, session, at, json.dumps({"type": "text", "text": text})
            db.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?)", row)


def listed():
    return {
        row.id: (row.title, row.messages, row.tokens) for row in take_snapshot(Config()).sessions
    }


def test_subagents_count_for_their_session_and_a_forks_copies_for_none(database):
    talk = [("user", 11, "hello"), ("assistant", 12, "hi")]
    write(
        database,
        [("top", None, 10), ("helper", "top", 20), ("deeper", "helper", 30), ("fork", None, 40)],
        [(session, *turn) for session in ("top", "fork") for turn in talk]
        + [("helper", "assistant", 21, "a"), ("deeper", "assistant", 31, "b")],
    )
    assert listed() == {"top": ("hello", 2, 300), "fork": ("hello", 2, 0)}

    write(database, turns=[("fork", "assistant", 41, "more"), ("fork", "assistant", 42, 7)])

    assert listed()["fork"] == ("hello", 3, 200)
    assert [path.name for path in database.parent.iterdir()] == [database.name]


def test_a_count_below_zero_costs_no_reply_and_a_compaction_is_none(database):
    write(database, [("top", None, 10)], [("top", "user", 11, "hello")], summary={"diffs": []})
    write(database, turns=[("top", "assistant", 12, "hi")], tokens=TOKENS | {"input": -423})
    write(database, turns=[("top", "assistant", 13, "So far: a greeting")], summary=True)

    assert listed() == {"top": ("hello", 2, 50 + 100)}


def test_a_title_that_is_not_utf8_costs_no_session(database):
    write(database, [("top", None, 10)], [("top", "user", 11, "hello")])
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        db.execute("UPDATE session SET title = CAST(? AS TEXT)", (b"cut \xf0\x9f",))

    assert listed()["top"][0] == "cut \ufffd"


def test_a_commit_that_leaves_the_files_looking_the_same_is_seen_a_moment_later(
    database, monkeypatch
):
    write(database, [("top", None, 10)], [("top", "user", 11, "hello")])
    written = database.stat().st_mtime_ns
    clock = SimpleNamespace(time=lambda: written / 1e9)
    monkeypatch.setattr(store, "time", clock)
    before = store.stat(store.path_of("top"))

    write(database, turns=[("top", "assistant", 12, "hi")])
    os.utime(database, ns=(written, written))
    clock.time = lambda: written / 1e9 + 5

    assert store.stat(store.path_of("top")) != before


def test_a_log_line_that_quotes_another_is_no_event(sandbox):
    start = "timestamp=2027-01-04T10:00:00.000Z level=INFO run=mine message="
    path = Path(log.path())
    path.parent.mkdir(parents=True)
    with open(path, "a") as file:
        file.write(f'{start}"creating instance"\n{start}loop session.id=ses_a step=0\n')
        file.write(f"{start}evaluated pattern=\"grep '{start}asking id=per_1' notes\"\n")
        file.flush()
        [run] = log.Log().runs_of([Instance(os.getpid(), 0, "/", ["opencode"])]).values()

    assert (list(run.sessions), run.asked) == (["ses_a"], 0)


def test_sessions_that_are_each_others_parents_or_a_damaged_file_stop_no_listing(database):
    write(database, [("a", "b", 1), ("b", "a", 1), ("c", None, 1)], [("c", "user", 2, "fine")])
    assert list(listed()) == ["c"]

    database.write_bytes(b"not a database" * 100)

    [warning] = take_snapshot(Config()).warnings
    assert str(database) in warning


def test_a_new_session_is_ready_by_its_title_unless_a_prompt_is_on_its_way(sandbox):
    folder = str(sandbox.root / "pane")
    assert launch.sight("bash", folder, set()) is None
    assert launch.sight("OpenCode", folder, set()).state is State.FINISHED

    launch.invocation(Plan("/work", (), "hello", None, False, folder))

    assert launch.sight("OpenCode", folder, set()) is None


@pytest.mark.parametrize(
    ("text", "mode", "cursor", "box"),
    [
        (['Ask anything… "Fix broken tests"'], "Build", (4, 1), "empty"),
        ([f"{'':40}Context 2%"], "Plan", (4, 1), "empty"),
        (["one"], "Build", (4, 1), "draft"),
        (["one", ""], "Build", (4, 2), "draft"),
        (["", "two"], "Build", (4, 1), "draft"),
        ([""], "Shell", (4, 1), "hidden"),
        ([""], "Allow once", (70, 3), "hidden"),
        ([""], "Build", (30, 9), "hidden"),
    ],
)
def test_the_input_box_is_told_from_drafts_dialogs_and_shell_mode(text, mode, cursor, box):
    rows = [f" ┃  {line}".rstrip() for line in ("", *text, "", mode)]

    assert read_box([*rows, " ╹▀▀▀▀"], *cursor)[0] == box
