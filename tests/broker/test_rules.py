"""What follows from messages: rows, inboxes, staleness. The clock is the test's."""

import json
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orbit.records.journals import Journal
from orbit.records.rosters import Rules, State, Worktree
from orbit.wave.broker import fold, looks, members, protocol, views
from orbit.wave.broker import messages as m
from orbit.wave.broker.fields import Refusal
from orbit.wave.broker.protocol import admit
from orbit.wave.broker.publish import publishing
from orbit.wave.broker.summaries import idle_time, subject, summary
from tests.broker.desk import Desk

WATCHER, SWEEP = {"source": m.WATCHER}, {"source": m.SWEEP}


@pytest.fixture
def desk(tmp_path):
    with Journal(str(tmp_path / "journal.db")) as journal:
        yield Desk(journal)


def seen(status, phase=None, **detail):
    return m.status("feat-a", status, phase=phase, detail={"source": m.OBSERVER, **detail})


def test_only_a_status_makes_a_row(desk):
    desk.say(
        m.artifact("feat-a", "done", []),
        m.blocked("feat-b", "a key", "feat-c"),
        m.intent("feat-d", "edit", ["a"], 9),
        m.question("supervisor", "Anyone?"),
        m.feedback("feat-e", ["No"], sender="human"),
        m.verified("feat-f", None),
        m.answer("feat-g", "Yes"),
    )
    assert views.roster(desk.state, desk.now) == []
    assert [mail["type"] for mail in desk.inbox("feat-c")] == [protocol.BLOCKED]


@pytest.mark.parametrize(
    ("first", "after", "then", "label"),
    [
        (m.artifact("feat-a", "done", []), 1, m.status("feat-a"), "done"),
        (m.artifact("feat-a", "committed", []), 60, m.status("feat-a"), "working"),
        (m.artifact("feat-a", "committed", []), 61, m.status("feat-a"), "committed"),
        (m.artifact("feat-a", "committed", []), 1, seen("idle"), "committed"),
        (m.artifact("feat-a", "done", []), 1, m.verified("feat-a", None), "verified"),
        (m.verified("feat-a", None), 1, m.artifact("feat-a", "committed", []), "committed"),
        (m.blocked("feat-a", "x", "y"), 1, m.status("feat-a"), "working"),
        (m.blocked("feat-a", "x", "y"), 1, m.status("feat-a", phase="no-progress"), "blocked"),
        (m.blocked("feat-a", "x", "y"), 1, m.intent("feat-a", "x", ["a"], 9), "blocked"),
        (
            m.artifact("feat-a", "done", []),
            5,
            seen("working", turn_began=Desk.START + 4),
            "working",
        ),
        # The turn in which it finished, noticed late.
        (m.artifact("feat-a", "done", []), 5, seen("working", turn_began=Desk.START - 1), "done"),
        (seen("idle"), 1, m.status("feat-a", detail=WATCHER), "idle"),
        (seen("exited"), 1, m.status("feat-a", phase="no-progress", detail=SWEEP), "exited"),
    ],
)
def test_which_label_replaces_which(desk, first, after, then, label):
    desk.say(m.status("feat-a"), first)
    desk.wait(after).say(then)
    assert desk.row("feat-a")["status"] == label


def test_files_that_the_orchestrators_checks_leave_do_not_set_an_idle_agent_to_work(desk):
    desk.say(seen("working"), m.artifact("feat-a", "committed", []), seen("idle"))
    desk.wait(5).say(m.status("feat-a", modified_files=["coverage.xml"], detail=WATCHER))
    assert desk.row("feat-a")["status"] == "committed"


@pytest.mark.parametrize(
    ("last_word", "committed", "label"),
    [
        (m.artifact("feat-a", "done", []), 0, "done"),
        (m.artifact("feat-a", "done", []), 1, "committed"),
        (m.verified("feat-a", None), -1, "verified"),
        (m.verified("feat-a", None), 0, "committed"),
    ],
)
def test_a_commit_that_is_noticed_late_does_not_undo_what_followed_it(
    desk, last_word, committed, label
):
    with publishing(desk.journal) as transaction:
        members.enrol(transaction, "feat-a", Worktree("/a", branch="feat/a"))
    desk.say(m.status("feat-a")).wait(0.5).say(last_word).wait(9)
    commit = looks.Commit(["a.py"], "feat/a", Desk.START + committed)
    with publishing(desk.journal, desk.now) as transaction:
        looks.report(transaction, "feat-a", looks.Look([], "abc", "", [commit]))
    assert desk.row("feat-a")["status"] == label
    assert desk.inbox("supervisor")[-1] == m.verify_now("feat-a")


def test_an_open_prompt_outlasts_heartbeats_and_keeps_the_files(desk):
    desk.say(m.status("feat-a", modified_files=["a.py"]), seen("working", m.STUCK_ON_PROMPT))
    assert desk.row("feat-a")["modified_files"] == ["a.py"]
    desk.say(m.status("feat-a", detail=WATCHER))
    assert desk.row("feat-a")["phase"] == m.STUCK_ON_PROMPT
    desk.say(seen("working"))
    assert "phase" not in desk.row("feat-a")


def test_a_question_is_queued_again_only_after_an_answer(desk):
    question = m.question("feat-a", "Which?")
    desk.say(question, question, m.question("feat-b", "Which?"))
    assert len(desk.inbox("supervisor")) == 2
    desk.say(m.answer("feat-a", "That one"), question)
    assert len(desk.inbox("supervisor")) == 3


def test_a_wave_stalls_while_its_agents_only_talk(desk):
    desk.configure(stall_seconds=60).say(m.status("feat-a"))
    desk.wait(61).say(
        m.status("feat-a", message="still here", modified_files=["a"]),
        m.question("feat-a", "Well?"),
        m.status("feat-a", phase=m.STUCK_ON_PROMPT),
        m.feedback("feat-a", [f"{m.DETECTOR_TAG} mind out"]),
    )
    assert views.staleness(desk.state, desk.now)["stalled"]
    assert not views.staleness(desk.configure(stall_seconds=0).state, desk.now)["stalled"]

    desk.configure(stall_seconds=60).say(m.status("feat-a"))
    assert views.staleness(desk.state, desk.now)["idle_seconds"] == 0
    assert [idle_time(n) for n in (20, 2700, 3600, 11520)] == ["20s", "45m", "1h", "3h12m"]


def test_a_failed_transaction_leaves_no_trace(desk):
    with pytest.raises(ZeroDivisionError), publishing(desk.journal) as transaction:
        transaction.say(m.status("feat-a"))
        raise ZeroDivisionError
    assert (desk.journal.last_seq(), dict(desk.state.agents)) == (0, {})


names = st.sampled_from(["feat-a", "feat-b", "fix/c", "supervisor"])
words = st.sampled_from(["working", "done", "committed", "blocked", "idle"])
paths = st.lists(st.sampled_from(["a.py", "b.py", "tasks.md"]), max_size=3)
prose = st.sampled_from(["one", "two\nlines", "é [b]\x1b[2J"])
phases = st.sampled_from([None, "merging", m.STUCK_ON_PROMPT])
any_message = st.one_of(
    st.builds(m.status, names, words, modified_files=paths, phase=phases),
    st.builds(m.artifact, names, words, paths),
    st.builds(m.blocked, names, prose, names),
    st.builds(m.question, names, prose),
    st.builds(m.answer, names, prose),
    st.builds(m.feedback, names, st.lists(prose, min_size=1, max_size=2), sender=names),
    st.builds(m.verified, names, prose),
    st.builds(m.intent, names, prose, paths.filter(bool), st.integers(1, 200)),
    st.just(m.feedback("feat-a", [f"{m.ACK_TAG} feat-a feat-b a.py"])),
    st.just(m.advanced_main("feat/a", "abc", "main", None, 0)),
)
stories = st.lists(st.tuples(st.integers(0, 100), st.lists(any_message, max_size=5)), max_size=8)


def tables(state):
    kinds = ("agents", "changes", "intents", "questions", "conflicts", "acknowledgements")
    return json.loads(json.dumps({kind: getattr(state, kind) for kind in kinds}))


@settings(max_examples=60)
@given(stories)
def test_the_stored_state_is_what_the_log_folds_to(story):
    with tempfile.TemporaryDirectory() as folder, Journal(f"{folder}/journal.db") as journal:
        desk = Desk(journal).configure(conflicts=True, learnings=True)
        for seconds, batch in story:
            desk.wait(seconds).say(*batch)
        entries = [entry for page in journal.pages(0) for entry in page]
        assert [entry.seq for entry in entries] == list(range(1, len(entries) + 1))

        replayed, inboxes = State(), {}
        for entry in entries:
            message = admit(json.loads(entry.text), authority=True)
            assert message.text == entry.text
            for name in fold.apply(replayed, message, entry.seq, entry.at).inboxes:
                inboxes.setdefault(name, []).append(json.loads(entry.text))
        with Journal(journal.path) as reopened:
            assert tables(reopened.read()) == tables(desk.state)
        for kind in ("agents", "changes", "intents", "questions"):
            assert tables(replayed)[kind] == tables(desk.state)[kind]
        for name in ("feat-a", "feat-b", "fix-c", "supervisor"):
            assert desk.inbox(name) == inboxes.get(name, [])


@given(st.lists(any_message, max_size=30))
def test_rows_are_the_senders_of_statuses_and_nobody_hears_their_own_broadcast(documents):
    state, reported = State(), set()
    for seq, document in enumerate(documents):
        message = admit(document, authority=True)
        outcome = fold.apply(state, message, seq, seq)
        if message.type == protocol.STATUS:
            reported.add(message.subject)
            assert not outcome.inboxes
        if message.type in (protocol.ARTIFACT, protocol.INTENT, protocol.VERIFIED):
            assert set(outcome.inboxes) == set(state.agents) - {message.sender}
        assert [row["agent_id"] for row in views.roster(state, seq)] == sorted(reported)


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@given(any_message, st.data())
def test_a_message_with_any_value_in_any_field_is_refused_or_folds(document, data):
    document = json.loads(json.dumps(document))
    holder = data.draw(st.sampled_from([document, document.get("payload", document)]))
    holder[data.draw(st.sampled_from(sorted(holder)))] = data.draw(any_json)
    assert isinstance(summary(document) + subject(document), str)
    try:
        message = admit(document, authority=True)
    except Refusal as refusal:
        assert refusal.status == 400
    else:
        fold.apply(State(), message, 1, 0)
        assert summary(json.loads(message.text)).strip()


def test_the_launch_cli_wins_and_a_reported_one_fills_a_gap(desk):
    with publishing(desk.journal) as transaction:
        members.enrol(transaction, "feat-a", Worktree("/a", "codex"))
        transaction.state.rules = Rules(supervisor_cli="copilot")
    desk.say(*(m.status(name, cli="claude") for name in ("feat-a", "feat-b", "supervisor")))
    assert [row["cli"] for row in views.roster(desk.state, 0)] == ["codex", "claude", "copilot"]
