"""Shapes of record that the recorded stores do not hold."""

import json

import pytest

from lab.records import prompt, reply, save
from orbit.agents.calls import describe
from orbit.config.settings import Config
from orbit.sessions.monitor import take_snapshot


def rows():
    return {row.id: row for row in take_snapshot(Config()).sessions}


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def test_an_unmarked_claude_fork_counts_only_its_own_responses(sandbox):
    shared = prompt("one", at=1000), reply("a", 100, at=1001)
    fork = save(sandbox.home, *shared, reply("b", 7, at=2000), session_id="a-fork")
    assert rows()["a-fork"].tokens == 107

    parent = save(sandbox.home, *shared, session_id="parent")
    assert {key: row.tokens for key, row in rows().items()} == {"parent": 100, fork.stem: 7}

    parent.unlink()
    assert rows()["a-fork"].tokens == 107


def test_claude_subagents_count_inline_and_in_a_file_beside_the_transcript(sandbox):
    inline = prompt("delegated", isSidechain=True), reply("inner", 20, isSidechain=True)
    save(sandbox.home, prompt("mine"), *inline, reply("outer", 100), session_id="main")
    beside = reply("inner", 3, isSidechain=True, sessionId="main")
    save(sandbox.home, beside, session_id="agent-1a2b")

    assert [(r.id, r.tokens, r.messages, r.last_prompt) for r in rows().values()] == [
        ("main", 123, 2, "mine")
    ]


def test_claude_prompts_are_what_a_person_typed(sandbox):
    queued = {"type": "queued_command", "prompt": "typed mid-turn", "origin": {"kind": "human"}}
    path = save(
        sandbox.home,
        prompt("<command-name>/clear</command-name>"),
        prompt(
            "<command-message>x</command-message><command-name>/fix</command-name>"
            "<command-args>the build</command-args>"
        ),
        prompt("<bash-input> is a tag?", promptSource="typed"),
        json.dumps({"type": "attachment", "attachment": queued}).encode() + b"\n",
        prompt("<task-notification>done</task-notification>"),
        prompt("a caveat", isMeta=True),
        b'{"type":"relocated","relocatedCwd":"/moved"}\n',
    )
    row = rows()[path.stem]
    assert (row.title, row.last_prompt, row.messages) == ("/fix the build", "typed mid-turn", 3)
    assert (row.cwd, row.tokens) == ("/moved", None)


def test_a_long_paste_reads_as_it_was_pasted(sandbox):
    stored = '\n\n<pasted_content id="1c0a">\none\ntwo\n</pasted_content id="1c0a">\n\n and fix'
    path = save(sandbox.home, prompt(stored, promptSource="typed"))
    assert rows()[path.stem].last_prompt == "one\ntwo\n and fix"


def test_a_codex_fork_with_undated_turns_leaves_out_totals_that_its_parent_has(sandbox):
    def count(total, last):
        info = {
            "total_token_usage": {"input_tokens": total},
            "last_token_usage": {"input_tokens": last},
        }
        return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}

    def meta(**payload):
        return {"type": "session_meta", "payload": payload}

    folder, shared = sandbox.home / ".codex/sessions", (count(10, 10), count(10, 10), count(30, 20))
    write(folder / "a.jsonl", meta(id="child", forked_from_id="parent"), *shared, count(35, 5))
    write(folder / "b.jsonl", meta(id="parent"), *shared, count(70, 40))
    write(folder / "c.jsonl", meta(id="stranger"), *shared)

    tokens = {key: row.tokens for key, row in rows().items()}
    assert tokens == {"parent": 70, "child": 5, "stranger": 30}


def test_half_a_surrogate_pair_in_an_open_call_stops_nothing(sandbox):
    call = {"type": "function_call", "name": "shell", "arguments": json.dumps({"cmd": "a \ud800"})}
    lines = (
        {"type": "session_meta", "payload": {"id": "half"}},
        {"type": "response_item", "payload": call},
    )
    path = sandbox.home / ".codex/sessions/rollout-half.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    assert [row["id"] for row in sandbox.rows()] == ["half"]


def test_copilots_cumulative_totals_count_once_and_it_needs_no_workspace_file(sandbox):
    def shutdown(tokens):
        metrics = {"gpt": {"usage": {"inputTokens": tokens, "outputTokens": 1}}}
        data = {"modelMetrics": metrics, "eventsFileSizeBytes": 1}
        return {"type": "session.shutdown", "id": str(tokens), "data": data}

    start = {"type": "session.start", "data": {"context": {"cwd": "/work", "branch": "dev"}}}
    write(sandbox.home / ".copilot/session-state/s/events.jsonl", start, shutdown(10), shutdown(30))

    row = rows()["s"]
    assert (row.cwd, row.branch, row.tokens) == ("/work", "dev", 31)


@pytest.mark.parametrize(
    ("written", "title"),
    [("no", "no"), ("'it''s'", "it's"), ('"a\\tb"', "a\tb"), ("|-\n  one\n  two", "one\ntwo")],
)
def test_a_copilot_title_is_read_however_it_is_quoted(sandbox, written, title):
    folder = sandbox.home / ".copilot/session-state/s"
    write(folder / "events.jsonl", {"type": "user.message", "data": {"content": "hi"}})
    (folder / "workspace.yaml").write_text(f"id: s\nname: {written}\n")
    assert rows()["s"].title == title


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("Bash", '{"command": "rm -r a", "description": "Tidy"}', "rm -r a"),
        ("shell", '{"command": ["sh", "-c", "a b"]}', "sh -c 'a b'"),
        ("Edit", '{"file_path": "/a.py", "old_string": "x"}', "Edit /a.py"),
        ("AskUserQuestion", '{"questions": [{"question": "A?"}, {"question": "B?"}]}', "A?\nB?"),
        ("apply_patch", "*** Begin Patch\n*** Update File: a.py\n@@\n", "apply_patch a.py"),
        (
            "mcp__chat__post",
            '{"to": "all", "message": "hi"}',
            'mcp__chat__post {"to": "all", "message": "hi"}',
        ),
        ("ExitPlanMode", "{}", "ExitPlanMode"),
    ],
)
def test_a_call_is_described_by_what_it_would_do(name, arguments, words):
    assert describe(name, arguments.encode()) == words
