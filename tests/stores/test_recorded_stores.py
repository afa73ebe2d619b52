"""Stores that the real CLIs wrote, and a generated one, each with its right answers."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from lab.sandbox import REPOSITORY
from orbit import paths
from orbit.config.settings import Config
from orbit.sessions.index.details import details_of
from orbit.sessions.monitor import Monitor

SAMPLES = Path(__file__).parent.parent / "samples"
VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "copilot": "COPILOT_HOME"}
ENDINGS = {"api_error": "failed", "pending_tool": "open"}
STORES = [
    ("claude", "store"),
    ("codex", "store"),
    ("codex", "store-legacy"),
    ("copilot", "store"),
    ("copilot", "store-legacy"),
]


@pytest.fixture
def install(sandbox, monkeypatch):
    def install(agent, name):
        folder = shutil.copytree(SAMPLES / agent / name, sandbox.root / "elsewhere")
        for dump in folder.glob("session-store.sql"):
            with closing(sqlite3.connect(dump.with_suffix(".db"))) as db:
                db.executescript(f"{dump.read_text()}; PRAGMA journal_mode = WAL")
        monkeypatch.setenv(VARIABLES[agent], str(folder))
        return folder

    return install


def read():
    with Monitor(Config()) as monitor:
        snapshot = monitor.snapshot()
        assert snapshot.warnings == ()
        return {
            row.id: (row, details_of(monitor.catalogue.db, row.id)) for row in snapshot.sessions
        }


def expected_rows(agent, name):
    sessions = json.loads((SAMPLES / agent / "expected.json").read_text())["sessions"]
    sessions = [session for session in sessions if session.get("store", "store") == name]
    for session in sessions:
        if session.get("subagent_of") or "no events.jsonl" in session["note"]:
            continue
        tokens = session["tokens"]
        if tokens is not None:
            tokens += sum(s["tokens"] for s in sessions if s.get("subagent_of") == session["id"])
            tokens -= session.get("tokens_inherited", 0)
        yield session | {"tokens": tokens}


@pytest.mark.parametrize(("agent", "name"), STORES)
def test_a_recorded_store_reads_as_expected(install, agent, name):
    install(agent, name)
    found, expected = read(), list(expected_rows(agent, name))

    assert found.keys() == {session["id"] for session in expected}
    for session in expected:
        row, details = found[session["id"]]
        ending = session.get("last_turn") or session["ends"]
        assert (row.agent, row.cwd, row.branch) == (agent, session["cwd"], session["branch"])
        assert (row.last_prompt, row.tokens) == (session["last_prompt"], session["tokens"])
        assert row.title == session["title"] if session["title"] else row.title
        assert details.ending == ENDINGS.get(ending, ending), session["note"]
        assert row.status.state == "idle"


@pytest.mark.parametrize(("agent", "name"), STORES)
def test_reading_a_store_as_it_grows_gives_what_reading_it_whole_does(
    install, sandbox, agent, name
):
    folder = install(agent, name)
    contents = {path: path.read_bytes() for path in folder.rglob("*.jsonl")}
    whole = read()
    shutil.rmtree(sandbox.home / ".cache")

    steps = 60
    for step in range(steps + 1):
        for path, content in contents.items():
            path.write_bytes(content[: len(content) * step // steps])
        grown = read()

    assert grown == whole


@pytest.mark.parametrize(("agent", "name"), STORES)
def test_lines_known_by_their_first_bytes_read_as_they_do_when_parsed(install, agent, name):
    records = {
        path: path.read_bytes().splitlines() for path in install(agent, name).rglob("*.jsonl")
    }

    def spelt(share, separators):
        for path, lines in records.items():
            kept = map(json.loads, lines[: round(len(lines) * share)])
            path.write_text("".join(f"{json.dumps(r, separators=separators)}\n" for r in kept))
        shutil.rmtree(paths.cache(), ignore_errors=True)
        return {key: (row, details) for key, (row, details) in read().items() if row.messages}

    for share in (0.3, 0.45, 0.6, 0.75, 0.9, 1):
        assert spelt(share, (",", ":")) == spelt(share, (", ", ": "))


@pytest.mark.parametrize(("agent", "name"), STORES)
def test_a_store_is_left_exactly_as_it_was(install, agent, name):
    folder = install(agent, name)

    def listing():
        return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}

    before = listing()
    assert read()
    assert listing() == before


def test_a_generated_corpus_matches_its_answer_key(sandbox):
    home = sandbox.root / "corpus"
    sandbox.run(sys.executable, REPOSITORY / "lab/make_corpus.py", home, "--seed", "20")
    rows = json.loads(sandbox.orbit("--json", env={"HOME": str(home)}).stdout)
    truth = json.loads((home / "truth.json").read_text())["sessions"]

    keys = ("id", "agent", "cwd", "branch", "title")
    assert sorted((*map(row.get, keys), row["tokens"], row["path"]) for row in rows) == sorted(
        (*map(row.get, keys), row["tokens"] + row["subagent_tokens"], str(home / row["path"]))
        for row in truth
    )
