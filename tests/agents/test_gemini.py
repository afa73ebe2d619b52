"""Gemini CLI's files and screens, in the orders and shapes that are slow to bring about."""

import json
import os
from datetime import UTC, datetime

import pytest
from msgspec import msgpack

from orbit.agents.gemini.inputbox import read_box
from orbit.agents.gemini.launch import takes_prompts
from orbit.agents.gemini.opened import sessions_of
from orbit.agents.gemini.transcript import begin
from orbit.agents.running import Instance
from orbit.config.settings import Config
from orbit.sessions.monitor import take_snapshot

# The start of a minute.
T = 1_800_000_000
A, B, C = (f"{letter * 8}-0000-4000-8000-000000000000" for letter in "abc")


def moment(seconds):
    return datetime.fromtimestamp(T + seconds, UTC).isoformat()


def message(kind, key, content="", **fields):
    return {"id": key, "timestamp": moment(0), "type": kind, "content": content, **fields}


class Project:
    def __init__(self, sandbox):
        self.path = sandbox.home / ".gemini/tmp/api"
        (self.path / "chats").mkdir(parents=True)
        (self.path / ".project_root").write_text("/work/api")

    def chat(self, session, created, written=None, records=(), header=True, suffix="jsonl"):
        minute = moment(created)[:16].replace(":", "-")
        path = self.path / f"chats/session-{minute}-{session[:8]}.{suffix}"
        head = {"sessionId": session, "startTime": moment(created)}
        lines = [head, *records] if header else records
        lines = [head | {"messages": records}] if suffix == "json" else lines
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        os.utime(path, (T + (written or created),) * 2)
        return path

    def typed(self, *entries):
        log = [
            {"sessionId": s, "message": text, "timestamp": moment(at)} for s, text, at in entries
        ]
        (self.path / "logs.json").write_text(json.dumps(log, indent=2))

    def held(self, *processes):
        """What each has open, given its start and its arguments."""
        instances = [
            Instance(pid, T + started, "/work/api", ["node", "gemini", *words])
            for pid, (started, *words) in enumerate(processes)
        ]
        found = sessions_of(instances, str(self.path))
        return [found[each.pid].id if each.pid in found else None for each in instances]


@pytest.fixture
def project(sandbox):
    return Project(sandbox)


def test_each_clear_moves_a_process_on_though_all_are_logged_under_its_first_session(project):
    project.chat(A, 3), project.chat(B, 100.1), project.chat(C, 200.1)
    project.typed((A, "/clear", 100), (A, "hello", 150), (A, "/clear", 200), (A, "hello", 250))

    assert project.held((0,)) == [C]
    assert project.held((0,), (300, "--resume", A)) == [C, A]


def test_a_session_picked_from_a_menu_is_the_one_written_to_next(project):
    project.chat(A, -900, written=101), project.chat(B, 3), project.chat(C, -800, written=-700)
    project.typed((B, "/resume", 100))

    assert project.held((0,)) == [A]
    assert project.held((99, "--resume", "latest")) == [A]


def test_a_file_that_a_later_start_deleted_is_known_when_it_comes_back_with_no_header(project):
    project.chat(B, 13)
    assert project.held((0,), (10,)) == [None, B]

    project.typed((A, "hello", 30))
    project.chat(A, 3, written=30, records=[message("user", "1", "hello")], header=False)

    assert project.held((0,), (10,)) == [A, B]
    assert [(row.id, row.title) for row in take_snapshot(Config()).sessions] == [(A, "hello")]


def test_what_a_cancelled_tool_writes_afterwards_does_not_reopen_the_turn(project):
    call = message("gemini", "2", toolCalls=[{"id": "c", "name": "ls", "status": "cancelled"}])
    result = message("user", "4", [{"functionResponse": {"id": "c"}}])
    chat = begin(str(project.chat(A, 0)))

    def ending_after(*records):
        chat.feed([json.dumps(record).encode() for record in records], [])
        return chat.ending

    assert ending_after(message("user", "1", "go"), call) == "open"
    assert ending_after(message("info", "3", "Request cancelled."), call, result) == "interrupted"
    assert ending_after(message("user", "5", "again")) == "open"


def fed(project, records):
    """What was said and how it ended, with the state stored after each line as the index does."""
    chat, said = begin(str(project.chat(A, 0))), []
    for record in records:
        chat.feed([json.dumps(record).encode()], said)
        chat = msgpack.decode(msgpack.encode(chat), type=type(chat))
    return [text for _, text in said], chat.ending


TOUCHED = {"$set": {"lastUpdated": moment(0)}}
REOPENED = {"$set": {"sessionId": A}}
TURN = [message("user", "1", "go"), TOUCHED, message("gemini", "2", "done", model="m"), TOUCHED]


@pytest.mark.parametrize(
    "text",
    [
        "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following",
        "User has manually exited Plan Mode. Switching to Default mode.",
        "- **Workspace Directories:**\n  - /work/api",
        "Here is the user's editor context as a JSON object. This is for your information only.",
    ],
)
def test_what_gemini_says_in_the_users_name_is_no_prompt_and_starts_no_turn(project, text):
    records = [*TURN, message("user", "3", [{"text": text}]), TOUCHED]

    assert fed(project, records) == (["go", "done"], "finished")


def test_compression_says_nothing_twice_and_resuming_loses_no_prompt(project):
    history = [("user", "summary"), ("gemini", "Got it."), ("user", "go"), ("gemini", "done")]
    copies = [message(kind, f"new {text}", [{"text": text}]) for kind, text in history]
    compressed = [*TURN, REOPENED, *copies, {"$patch": {"removeIds": ["1", "2"]}}, TOUCHED]
    assert fed(project, compressed) == (["go", "done"], "finished")

    resumed = [*compressed, REOPENED, message("user", "3", [{"text": "more"}]), TOUCHED]
    assert fed(project, resumed) == (["go", "done", "more"], "open")


def test_a_session_in_vim_mode_is_ready_for_a_prompt():
    screen = "▄▄▄▄\n >   Press 'Esc' for NORMAL mode.\n▀▀▀▀\n ~/work"

    assert takes_prompts(screen)
    assert read_box(screen.split("\n"), 0, 0) == ("empty", "")


def test_old_documents_subagents_and_damage_are_each_counted_rightly(project):
    reply = message("gemini", "2", "done", tokens={"input": 90, "output": 7, "thoughts": 3})
    records = [message("user", "1", "old"), reply]
    project.chat(A, 0, records=records, suffix="json")
    path = project.chat(B, 0, records=[*records, reply, [], message("gemini", "3", tokens="many")])
    path.with_name(B).mkdir()
    (path.with_name(B) / "helper.jsonl").write_text(json.dumps(reply | {"id": "9"}) + "\n")
    project.chat(C, 0, suffix="json").write_text('{"sessionId": ')
    (project.path / "logs.json").write_text("[1]")

    snapshot = take_snapshot(Config())

    assert {row.id: (row.messages, row.tokens) for row in snapshot.sessions} == {
        A: (2, 100),
        B: (2, 200),
    }
    assert ["cccccccc.json" in warning for warning in snapshot.warnings] == [True]
    assert project.held((-1,)) == [B]


EARLIER = "▄▄▄▄\n > hello\n▀▀▀▀\n✦ Hello.\n"


@pytest.mark.parametrize(
    ("screen", "box"),
    [
        ("────\n hint\n▄▄▄▄\n >   Type your message or @path\n▀▀▀▀\n ~/work", ("empty", "")),
        ("────\n *   Type your message or @path\n────\n ~/work", ("empty", "")),
        ("▄▄▄▄\n > one\n   two\n▀▀▀▀\n ~/work", ("draft", "one\n   two")),
        ("▄▄▄▄\n !   Type your shell command\n▀▀▀▀", ("hidden", "")),
        ("╭───╮\n│ Allow execution of ls?\n╰───╯", ("hidden", "")),
    ],
)
def test_the_input_box_is_told_from_earlier_prompts_dialogs_and_shell_mode(screen, box):
    assert read_box((EARLIER + screen).split("\n"), 0, 0) == box
