import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.records import prompt, reply, save
from orbit.agents import lines
from orbit.agents.contract.transcript import reader
from orbit.config.settings import Config
from orbit.sessions.monitor import take_snapshot

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SAMPLES = Path(__file__).parent.parent / "samples"
FIRST, ANSWER, LAST = prompt("first"), reply("answer", 100), prompt("last")


def only_row():
    snapshot = take_snapshot(Config())
    assert snapshot.warnings == ()
    (row,) = snapshot.sessions
    return row


@pytest.mark.parametrize(
    "damage",
    [
        b"not json\n",
        b'{"type":"user","message":{"content":"cut sho\n',
        b"\x00\xff\xfe" * 50 + b"\n",
        b'[1, 2]\n"text"\nnull\n\n',
        b'{"type":"from-the-future","message":7}\n',
        b'{"type":"user","deep":' + b"[" * 200_000 + b"\n",
        b'{"type":"assistant","message":{"usage":{"input_tokens":1' + b"0" * 30 + b"}}}\n",
    ],
    ids=["text", "cut", "binary", "not-records", "unknown", "deep", "huge-number"],
)
def test_a_damaged_line_costs_only_itself(sandbox, damage):
    save(sandbox.home, damage, FIRST, damage, ANSWER, damage, LAST, damage)
    row = only_row()
    assert (row.title, row.last_prompt, row.messages, row.tokens) == ("first", "last", 3, 100)


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.rstrip(b"\n"),
        lambda data: data.replace(b"\n", b"\n\n"),
        lambda data: data.replace(b'"gitBranch":"main"', b'"gitBranch":null'),
        lambda data: data.replace(b'"gitBranch"', b'"x":"\\ud83d \xff","gitBranch"'),
        lambda data: b"\n".join(
            json.dumps(json.loads(x), sort_keys=True).encode() for x in data.splitlines()
        ),
    ],
    ids=["bom", "crlf", "no-last-newline", "blank-lines", "null", "bad-unicode", "other-spelling"],
)
def test_a_file_saved_another_way_reads_the_same(sandbox, saved):
    save(sandbox.home, saved(FIRST + ANSWER + LAST))
    row = only_row()
    assert (row.title, row.last_prompt, row.messages, row.tokens) == ("first", "last", 3, 100)


def test_a_line_over_the_limit_is_skipped(sandbox, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 1000)
    save(sandbox.home, FIRST, prompt("x" * 2 * lines.CHUNK_BYTES), LAST)
    assert only_row().messages == 2


def test_each_unreadable_file_gets_one_warning_and_the_rest_are_listed(sandbox):
    good = save(sandbox.home, FIRST, ANSWER)
    fifo, folder, loop = (good.with_name(f"{name}.jsonl") for name in ("fifo", "folder", "loop"))
    os.mkfifo(fifo)
    folder.mkdir()
    loop.symlink_to(loop)
    rollouts = sandbox.home / ".codex/archived_sessions"
    rollouts.mkdir(parents=True)
    bomb, junk = rollouts / "bomb.jsonl.zst", rollouts / "junk.jsonl.zst"
    bomb.write_bytes(zstd.compress(b"x" * (200 << 20)))
    junk.write_bytes(b"junk")
    workspace = sandbox.home / ".copilot/session-state/a/workspace.yaml"
    workspace.parent.mkdir(parents=True)
    workspace.write_text("name: [")
    database = sandbox.home / ".copilot/session-store.db"
    database.write_text("not a database" * 100)

    for _ in range(2):
        done = sandbox.orbit("--json")
        assert [row["id"] for row in json.loads(done.stdout)] == [good.stem]
        named = sorted(line.split()[3].rstrip(":") for line in done.stderr.splitlines())
        assert named == sorted(map(str, (fifo, folder, loop, bomb, junk, workspace, database)))


def test_a_store_that_cannot_be_listed_is_named_once(sandbox):
    good = save(sandbox.home, FIRST)
    (sandbox.home / ".codex").symlink_to(sandbox.home / ".codex")
    snapshot = take_snapshot(Config())
    assert [row.id for row in snapshot.sessions] == [good.stem]
    assert [warning.split()[2] for warning in snapshot.warnings] == [f"{sandbox.home}/.codex:"]


RECORDS = {
    agent: [
        json.loads(line)
        for path in sorted((SAMPLES / agent).glob("store*/**/*.jsonl"))
        for line in path.read_text().splitlines()
    ]
    for agent in ("claude", "codex", "copilot")
}
ODD_VALUES = [
    None,
    True,
    -1,
    2**70,
    1.5,
    "",
    "\ud83d",
    "x",
    [],
    [None],
    ["x"],
    [{}],
    {},
    {"type": 1},
]


def mutated(value, random):
    if random.random() < 0.06:
        return random.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: mutated(item, random) for key, item in value.items() if random.random() > 0.03}
    return [mutated(item, random) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize(
    ("agent", "name"),
    [
        ("claude", ".claude/projects/p/s.jsonl"),
        ("codex", ".codex/sessions/s.jsonl"),
        ("copilot", ".copilot/session-state/s/events.jsonl"),
    ],
)
@settings(max_examples=60)
@given(random=st.randoms(use_true_random=True))
def test_records_with_odd_values_never_stop_a_listing(sandbox, agent, name, random):
    path = sandbox.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    assert reader(agent).begin(str(path)) is not None
    for _ in range(2):
        with path.open("a") as file:
            for record in random.sample(RECORDS[agent], 60):
                print(json.dumps(mutated(record, random)), file=file)
        snapshot = take_snapshot(Config())
        assert snapshot.warnings == ()
        assert all(row.tokens is None or row.tokens >= 0 for row in snapshot.sessions)
