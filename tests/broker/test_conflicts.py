"""Conflict detection and the lessons that the broker draws."""

import pytest

from orbit.records.journals import Journal
from orbit.records.rosters import Worktree
from orbit.wave.broker import learnings, members, notebook, regions, views
from orbit.wave.broker import messages as m
from orbit.wave.broker.publish import publishing
from tests.broker.desk import Desk


@pytest.fixture
def desk(tmp_path):
    with Journal(str(tmp_path / "journal.db")) as journal:
        yield Desk(journal).configure(conflicts=True)


def edits(agent, *paths):
    return m.status(agent, modified_files=list(paths))


def claims(agent, *words, seconds=900):
    paths, parts = [w for w in words if "#" not in w], [w for w in words if "#" in w]
    return m.intent(agent, "edit", regions.claims(paths, parts), seconds)


@pytest.mark.parametrize(
    ("ours", "theirs", "meet"),
    [
        ("range=1-5", "range=5-9", True),
        ("range=1-5", "range=6-9", False),
        ("range=9-1", "range=3-4", True),
        ("range=1-5", "function=total", True),
        ("function=def Load_User()", "block=load-user", True),
        ("class=class  Cart", "function=_cart_", True),
        ("function=define", "function=ine", False),
        ("function=load", "function=save", False),
    ],
)
def test_when_regions_meet(ours, theirs, meet):
    assert regions.meet(*([regions.parse(f"a#{text}")[1]] for text in (ours, theirs))) == meet


def test_overlapping_intents_warn_both_once_until_one_changes_or_lapses(desk):
    desk.say(claims("feat-a", "a.py#function=f", ".git-paw/x"))
    desk.say(claims("feat-b", "a.py#function=g", ".git-paw/x"))
    assert desk.warnings("feat-a") == []

    desk.say(claims("feat-b", "a.py#range=1-9"), claims("feat-b", "a.py#range=1-9"))
    (ours,), (theirs,) = desk.warnings("feat-a"), desk.warnings("feat-b")
    assert ours.startswith("[conflict-detector] forward conflict on a.py (function f, range 1-9;")
    assert "cannot be compared" in ours and "with feat-b" in ours and "with feat-a" in theirs
    assert [c["shape"] for c in views.conflicts(desk.state, desk.now)] == ["forward"]

    desk.say(claims("feat-b", "./a.py", seconds=10))
    assert len(desk.warnings("feat-a")) == 2
    assert views.conflicts(desk.wait(10).state, desk.now) == []
    desk.say(claims("feat-b", "a.py"))
    assert (len(desk.warnings("feat-a")), desk.escalations()) == (3, [])


@pytest.mark.parametrize("spelling", ["/trees/b/src/a.py", "src//a.py", " ./tests/../src/a.py"])
def test_a_file_is_the_same_however_its_path_is_spelt(desk, spelling):
    with publishing(desk.journal) as transaction:
        members.enrol(transaction, "feat-b", Worktree("/trees/b"))
    desk.say(claims("feat-a", "src/a.py"), claims("feat-b", spelling, "/trees/bb/x.py"))
    assert "forward conflict on src/a.py with feat-a" in desk.warnings("feat-b")[0]
    assert list(desk.state.intents["feat-b"].files) == ["src/a.py", "/trees/bb/x.py"]
    desk.say(m.feedback("feat-a", [f"{m.ACK_TAG} feat-a feat-b {spelling}"]))
    assert list(desk.state.acknowledgements) == ["in-flight feat-a feat-b src/a.py"]


def test_an_overlap_warns_at_once_and_escalates_once_even_across_a_commit(desk):
    desk.say(edits("feat-a", "a.py", "b.py"), edits("feat-b", "a.py"))
    assert "in-flight conflict on a.py with feat-b" in desk.warnings("feat-a")[0]
    assert "in-flight conflict on a.py with feat-a" in desk.warnings("feat-b")[0]

    desk.wait(50).say(edits("feat-b")).wait(50).say(edits("feat-b", "a.py"))
    assert desk.wait(19).escalations() == []
    (escalation,) = desk.wait(1).wait(500).escalations()
    assert "a.py between feat-a and feat-b" in escalation
    assert len(desk.warnings("feat-a")) == 1

    desk.say(edits("feat-b")).wait(120).say(edits("feat-b", "a.py")).wait(120)
    assert (len(desk.warnings("feat-a")), len(desk.escalations())) == (2, 2)


def test_an_overlap_in_regions_that_do_not_meet_is_additive(desk):
    desk.say(claims("feat-a", "a.py#function=f"), claims("feat-b", "a.py#function=g"))
    desk.say(edits("feat-a", "a.py"), edits("feat-b", "a.py")).wait(120).wait(120)
    assert ["additive" in text for text in desk.warnings("feat-b")] == [False, True]
    assert desk.escalations() == []


def test_an_acknowledgement_holds_until_the_regions_change(desk):
    desk.say(claims("feat-a", "my a.py#function=f", seconds=60), claims("feat-b", "my a.py"))
    desk.say(edits("feat-a", "my a.py"), edits("feat-b", "my a.py"))
    desk.say(m.feedback("feat-a", ["[conflict-ack] feat-b feat-a my a.py", "go on"]))
    desk.wait(200).say(claims("feat-a", "my a.py#function=f"))
    assert not any("in-flight" in text for text in desk.escalations())

    desk.say(claims("feat-a", "my a.py#function=g"))
    assert sum("in-flight" in text for text in desk.escalations()) == 1


def test_a_peer_cannot_acknowledge(desk):
    desk.say(edits("feat-a", "a.py"), edits("feat-b", "a.py"))
    desk.say(m.feedback("feat-a", ["[conflict-ack] feat-a feat-b a.py"], sender="feat-b"))
    assert len(desk.wait(120).escalations()) == 1


def test_editing_a_file_that_a_peer_has_claimed_is_a_violation_once(desk):
    desk.say(claims("feat-a", "a.py", "specs/x/tasks.md"))
    desk.say(edits("feat-b", "a.py", "specs/x/tasks.md"), edits("feat-b"), edits("feat-b", "a.py"))
    (warning,), (escalation,) = desk.warnings("feat-b"), desk.escalations()
    assert "ownership violation on a.py, claimed by feat-a" in warning
    assert "feat-b changed what feat-a has claimed" in escalation
    assert desk.warnings("feat-a") == []


def test_the_switches_turn_their_messages_off(desk):
    desk.configure(warn_on_intent_overlap=False, escalate_on_violation=False)
    desk.say(claims("feat-a", "a.py"), claims("feat-b", "a.py"), edits("feat-c", "a.py"))
    assert (desk.warnings("feat-a"), desk.escalations()) == ([], [])
    assert len(desk.warnings("feat-c")) == 1
    desk.configure(conflicts=False).say(edits("feat-d", "a.py"))
    assert desk.warnings("feat-d") == []


def test_a_watched_agents_own_word_about_its_files_does_not_count(desk):
    with publishing(desk.journal) as transaction:
        members.enrol(transaction, "feat-a", Worktree("/a"))
    desk.say(edits("feat-a", "a.py"), edits("feat-b", "a.py"))
    assert desk.warnings("feat-b") == []


def test_a_whole_tree_in_common_is_one_short_warning(desk):
    tree = [f"src/{number}.py" for number in range(5000)]
    (warning,) = desk.say(edits("feat-a", *tree), edits("feat-b", *tree)).warnings("feat-a")
    assert "and 4990 more" in warning and len(warning) < 400


def test_lessons_are_drawn_kept_once_and_written_under_one_heading_a_run(desk, tmp_path):
    desk.configure(learnings=True)
    lesson = m.learning("doc_gap", "Rounding\n# is unwritten", {"asked": 2}, desk.now)
    desk.say(claims("feat-a", "a.py"), claims("feat-b", "a.py"), claims("feat-b", "a.py", "b.py"))
    desk.say(m.blocked("feat-a", "a key", "feat-b"), m.blocked("feat-b", "a lock", "supervisor"))
    desk.wait(42).say(m.artifact("feat-a", "done", []), lesson, lesson)
    writer = notebook.Writer(str(tmp_path))
    writer.flush(desk.journal)
    desk.say(m.feedback("feat-a", ["No"]), m.feedback("feat-a", ["No"]), m.verified("feat-a", None))
    announced = sum(mail["type"] == "agent.learning" for mail in desk.inbox("feat-a"))
    desk.configure(publish_learnings=False)
    with publishing(desk.journal, desk.now) as transaction:
        transaction.learn(learnings.unfinished(transaction.state, desk.now))
        assert (announced, transaction.entries) == (2, [])
    writer.flush(desk.journal)
    writer.flush(desk.journal)

    found = notebook.read(str(tmp_path))
    assert {heading: [line.split(":")[0] for line in found[heading]] for heading in found} == {
        "Conflict events": ["forward conflict between feat-a and feat-b"],
        "Where agents got stuck": [
            "feat-a was blocked on feat-b for 42s",
            "feat-b was blocked on supervisor for 42s, unresolved",
        ],
        "Doc gap": ["Rounding # is unwritten"],
        "Recovery cycles": ["feat-a was verified after 2 rounds of feedback"],
    }
    assert (tmp_path / ".git-paw/session-learnings.md").read_text().count("## Session") == 1


def test_two_lessons_that_differ_only_in_their_titles_are_both_kept(desk):
    lessons = (m.learning("doc_gap", title, {}, desk.now) for title in ("Tax", "Rounding", "Tax"))
    desk.configure(learnings=True).say(*lessons)
    assert [one["title"] for one in desk.journal.learnings().values()] == ["Tax", "Rounding"]


def test_nothing_is_learned_unless_asked_for(desk):
    desk.say(m.blocked("feat-a", "x", "y"), m.artifact("feat-a", "done", []))
    desk.say(m.learning("doc_gap", "Gap", {}, 0))
    assert desk.journal.learnings() == {}
