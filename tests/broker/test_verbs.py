"""`broker.sh` and `sweep.sh`. No host runs, as while a wave is paused."""

import json
import sys
import time

import pytest

from lab.brokers import WAVE, BareWave
from orbit.model import Session, State, Status
from orbit.records.rosters import Agent
from orbit.wave.broker import members, messages, paging
from orbit.wave.broker.publish import open_journal, publishing, send
from orbit.wave.broker.summaries import summary
from orbit.wave.config.load import load_wave_config
from orbit.wave.config.settings import Supervisor
from orbit.wave.host.courier import letter
from orbit.wave.talk import caller
from orbit.wave.talk.stuck import Facts, diagnose


@pytest.fixture
def wave(sandbox):
    wave = BareWave(sandbox, "feat/a", "feat/b", mode="supervisor")
    members.follow(wave.receipt, load_wave_config(str(wave.repo)).config)
    return wave


def log(wave, since=0):
    return [e["message"] for e in json.loads(wave.sweep("events", since, 0).stdout)["entries"]]


def test_an_agent_and_the_orchestrator_talk_a_task_through(wave):
    wave.sweep("status-publish", "--phase", "watching", "--cli", "codex", "--detail", "{}", "on it")
    wave.agent("feat-a", "status", "--activity", "reading", "$(booting) `now`")
    wave.agent("feat-a", "intent", "coupons", "a.py, b.py", "--region", "c.py#range=3-9")
    clash = wave.agent("feat-b", "intent", "tax", "b.py", "60").stdout
    assert "forward conflict on b.py with feat-a" in clash
    wave.sweep("conflict-ack", "feat/a", "feat-b", "b.py", "a goes first")
    wave.agent("feat-a", "question", "Per line\x1b[2J or per order?")
    wave.agent("feat-b", "blocked", "the rates", "supervisor")
    assert wave.sweep("inbox").stdout.splitlines() == [
        "9   question  feat-a  Per line␛[2J or per order?",
        "10  blocked   feat-b  needs the rates from supervisor",
        "last_seq: 10",
    ]
    wave.sweep("answer", "feat/a", "Per línea.", "rounding")
    *mail, cursor = wave.agent("feat-a", "poll", "10").stdout.splitlines()
    assert ([json.loads(line)["payload"]["answer"] for line in mail], cursor) == (
        ["Per línea."],
        "last_seq: 11",
    )
    (wave.worktree("feat-b") / "b.py").touch()
    assert wave.sweep("worktrees-status").stdout.split("\n")[1] == "feat-b  1 uncommitted file"
    wave.commit("feat-a", "a.py")
    wave.agent("feat-a", "artifact", "--exports", "Coupon")
    wave.sweep("feedback-gate", "feat-a", "doc audit", "Say why.")
    wave.sweep("verified", "feat-a", "all gates pass")
    assert "does not contain" in wave.sweep("advanced-main", "feat/a", "too soon").stderr
    wave.sandbox.run("git", "merge", "-q", "feat/a", cwd=wave.repo)
    assert wave.sweep("advanced-main", "feat-a", "").stderr == ""
    wave.sweep("learn", "doc_gap", "Rounding", '{"asked": 1}')

    sha = wave.sandbox.run("git", "rev-parse", "HEAD", cwd=wave.repo).stdout[:12]
    messages_ = log(wave)
    assert [summary(message) for message in messages_[:3] + messages_[11:]] == [
        "working: on it",
        "working: $(booting) `now` (reading)",
        "coupons: range 3-9",
        "done: exports Coupon",
        "from supervisor: 1 error",
        "by supervisor: all gates pass",
        "too soon",
        f"feat/a merged into main @ {sha}",
        "doc_gap: Rounding",
    ]
    assert messages_[6]["payload"]["errors"] == [
        "[conflict-ack] feat-a feat-b b.py",
        "a goes first",
    ]
    assert messages_[12]["payload"]["errors"] == ["[doc audit] Say why."]

    send(wave.receipt, messages.status("some-stranger"))
    rows = [line.split()[:4] for line in wave.sweep("status").stdout.splitlines()]
    assert rows == [
        ["feat-a", "claude", "verified", "-"],
        ["supervisor", "codex", "working", "watching"],
    ]
    assert len(json.loads(wave.sweep("status", "--all", "--json").stdout)["agents"]) == 3


def test_mail_is_typed_unless_its_agent_has_read_it_in_mid_turn(wave):
    def untold():
        with open_journal(wave.receipt) as journal:
            return letter(journal, "feat-a")[0]

    me, peer = (caller.agent("feat-a", str(wave.worktree(name))) for name in ("feat-a", "feat-b"))
    boss = caller.orchestrator(str(wave.repo))
    boss.send(messages.status("feat-a", detail={"source": messages.OBSERVER}))
    boss.send(messages.intent("feat-b", "tax", ["a.py"], 900))
    cursor = me.inbox(0).last_seq
    answered = boss.send(messages.answer("feat-a", "Per line"))
    peer.inbox(0)
    me.inbox(answered)
    assert "Per line" in untold()
    me.inbox(cursor)
    assert untold() == ""

    assert me.claim("coupons", ["a.py"], 900) and untold() == ""
    boss.send(messages.answer("feat-a", "Per order"))
    assert me.claim("coupons", ["a.py", "b.py"], 900) and "Per order" in untold()


def test_large_messages_come_in_bounded_pages_and_none_is_lost(wave):
    # Two of the small ones fit in a page; counted in characters, all would.
    texts = [f"{n}{'é' * size}" for n, size in enumerate((50_000, 50_000, 50_000, 200_000, 1))]
    send(wave.receipt, *(messages.blocked("feat-b", text, "feat-a") for text in texts))
    send(wave.receipt, *(messages.question("feat-b", text) for text in texts))

    def poll(since):
        done = wave.agent("feat-a", "poll", since)
        *mail, cursor = done.stdout.splitlines()
        found = {"messages": list(map(json.loads, mail)), "last_seq": cursor.split()[1]}
        return found | {"more": "there is more" in done.stderr}

    def events(since):
        found = caller.events(str(wave.repo), since, 0)
        return found | {"messages": [entry["message"] for entry in found["entries"]]}

    def inbox(since):
        return json.loads(wave.sweep("inbox", since, "--json").stdout)

    for read, since, key in ((poll, 0, "needs"), (events, 5, "question"), (inbox, 0, "question")):
        pages = [read(since)]
        while pages[-1].get("more"):
            pages.append(read(pages[-1]["last_seq"]))
        assert [len(page["messages"]) for page in pages] == [2, 1, 1, 1], read
        assert [one["payload"][key] for page in pages for one in page["messages"]] == texts

    send(wave.receipt, *[messages.status("feat-a")] * (paging.MAX_ENTRIES + 1))
    assert (events(10)["last_seq"], events(10)["more"]) == (10 + paging.MAX_ENTRIES, True)
    assert "more" not in events(11)


def test_a_mistake_is_one_line_and_publishes_nothing(wave):
    in_a, at_root = wave.worktree("feat-a"), wave.repo
    for cwd, words, code, cause in (
        (in_a, ("agent", "question", "<your question>"), 1, "placeholder"),
        (in_a, ("agent", "question", " "), 1, "blank"),
        (in_a, ("agent", "question", "\udcff"), 1, "Unicode"),
        (in_a, ("agent", "blocked", "only one"), 2, "required"),
        (in_a, ("agent", "intent", "x", "a", "--region", "a#line=3"), 2, "no region"),
        (in_a, ("agent", "intent", "x", "a", "0"), 1, "valid_for_seconds"),
        (in_a, ("agent", "--agent", "supervisor", "status", "hi"), 1, "authority required"),
        (in_a, ("sweep", "verified", "feat-a", "I say so"), 1, "only the orchestrator"),
        (at_root, ("agent", "status", "hi"), 2, "--agent"),
        (at_root, ("agent", "--agent", "Cart", "status", "hi"), 1, "invalid agent_id"),
        (at_root, ("sweep", "answer", "faet-a", "Yes"), 1, "did you mean feat-a"),
        (at_root, ("sweep", "feedback-gate", "feat-a", "testing", "<why>"), 1, "placeholder"),
        (at_root, ("sweep", "learn", "x", "y", "[1]"), 2, "JSON object"),
        (at_root, ("sweep", "approve", "1"), 2, "invalid choice"),
        (at_root, ("sweep", "tell", "feat-a", "hello"), 3, "not an agent's pane"),
        (wave.sandbox.home, ("agent", "status", "hi"), 1, "no wave"),
    ):
        done = wave.sandbox.run(*WAVE, *words, cwd=cwd, check=False)
        assert (done.returncode, done.stderr.count("\n")) == (code, 1), (words, done.stderr)
        assert cause in done.stderr, words
    assert log(wave) == []
    assert wave.sweep("events", 0, cwd=wave.sandbox.home).stdout == '{"no_session":true}\n'


def test_an_agents_call_imports_nothing_heavy(wave):
    command = (sys.executable, "-X", "importtime", *WAVE[1:], "agent", "status", "hi")
    report = wave.sandbox.run(*command, cwd=wave.worktree("feat-a")).stderr
    imported = {line.split("|")[-1].strip() for line in report.splitlines()}
    assert "sqlite3" in imported
    heavy = {"aiohttp", "asyncio", "dataclasses", "msgspec", "pathlib", "subprocess", "tomllib"}
    assert not imported & heavy


def test_the_first_cause_that_fits_is_the_diagnosis():
    def phase(seen=None, tokens=0, **agent):
        session = Session("claude", "1", status=seen or Status(State.WORKING))
        finding = diagnose(Agent(**agent), Facts(session, tokens, 0), Supervisor(), 1500)
        return finding and finding.phase

    waiting = {"blocked_at": 600, "blocked_on": "supervisor"}
    assert phase(Status(State.NEEDS_ATTENTION, reason="error")) == "stuck-stream-timeout"
    assert phase(Status(State.NEEDS_ATTENTION, reason="plan"), 10**6) == "stuck-on-prompt"
    assert phase(tokens=250_000, **waiting) == "context-bloat"
    assert phase(tokens=249_999, **waiting) == "blocked-on-supervisor"
    assert phase(**waiting, block_heard=True) == "no-progress"
    assert phase(status="committed") == "no-progress"
    assert phase(Status(State.FINISHED), 250_000, status="committed") is None
    assert diagnose(Agent(status="done"), Facts(None, None, 0), Supervisor(), 1500) is None
    assert diagnose(Agent(), Facts(None, None, 1), Supervisor(), 1500) is None


def test_a_stuck_agent_is_published_once_and_a_ticked_task_is_progress(wave):
    tasks = wave.worktree("feat-b") / "tasks.md"
    tasks.write_bytes(b"* [ ] one\r\n")
    assert wave.sweep("detect-stuck").stdout == "no agent is stuck\n"
    with open_journal(wave.receipt) as journal, publishing(journal) as transaction:
        for name, worktree in list(transaction.state.worktrees.items()):
            transaction.state.worktrees[name] = worktree._replace(moved_at=transaction.now - 1800)
    tasks.write_bytes(b"* [X] one\r\n")

    for _ in range(2):
        assert wave.sweep("detect-stuck").stdout.split()[:2] == ["feat-a", "no-progress"]
    (alert,) = log(wave)
    assert (alert["agent_id"], alert["payload"]["phase"]) == ("feat-a", "no-progress")


def test_the_wait_for_a_verdict_does_not_count_against_an_agent(wave):
    def happened(seconds_ago, *documents):
        now = time.time() - seconds_ago
        with open_journal(wave.receipt) as journal, publishing(journal, now) as transaction:
            for name, worktree in list(transaction.state.worktrees.items()):
                transaction.state.worktrees[name] = worktree._replace(moved_at=now - 9000)
            for document in documents:
                transaction.say(document)

    def stuck():
        found = json.loads(wave.sweep("detect-stuck", "--json").stdout)["stuck"]
        return [one["agent_id"] for one in found]

    both = ("feat-a", "feat-b")
    happened(9000, *(messages.artifact(name, "committed", ["a.py"]) for name in both))
    happened(8000, messages.feedback("feat-a", [f"{messages.DETECTOR_TAG} mind out"]))
    assert stuck() == []
    happened(4000, messages.feedback("feat-b", ["It fails"], "testing"))
    happened(0, *(messages.feedback(name, ["Say why"], "doc audit") for name in both))
    assert stuck() == ["feat-b"]
    happened(0, messages.artifact("feat-b", "committed", ["a.py"]))
    assert stuck() == []
