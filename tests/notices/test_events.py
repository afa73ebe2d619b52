from orbit.model import Dispatch, Session, Snapshot, State, Status
from orbit.notices.events import Events

STARTED = 1000


def row(state, since=None, messages=2, **status):
    return Session("claude", "a", messages=messages, status=Status(state, since=since, **status))


def blocked(since, text="rm -r build", reason="permission", **status):
    return row(State.NEEDS_ATTENTION, since, reason=reason, waiting_for=text, **status)


def told(*rows):
    """The events, with each row as a snapshot of its own."""
    events = Events(STARTED)
    snapshots = [Snapshot((each,) if each else ()) for each in rows]
    return [event.kind.value for snapshot in snapshots for event in events.since_last(snapshot)]


def test_a_turn_with_a_prompt_in_it_makes_two_events():
    working, finished = row(State.WORKING, 1001), row(State.FINISHED, 1009)

    events = told(None, working, blocked(1002), blocked(1002), working, finished, finished)

    assert events == ["needs attention", "finished"]


def test_what_was_so_at_start_up_is_no_event_even_if_it_is_seen_late():
    assert told(blocked(900), blocked(900)) == []
    assert told(None, blocked(900)) == []
    assert told(None, row(State.FINISHED, 900, dispatch=Dispatch("done", "task"))) == []


def test_evidence_that_drops_out_and_returns_is_one_event():
    assert told(None, blocked(1001), None, blocked(1001), row(State.WORKING), blocked(1001)) == [
        "needs attention"
    ]


def test_better_evidence_for_the_same_prompt_is_no_new_event():
    better = blocked(1002, "rm -r build && make", source="status file")

    assert told(None, blocked(1001), better) == ["needs attention"]


def test_a_second_prompt_or_a_whole_turn_between_two_snapshots_is_noticed():
    assert told(None, blocked(1001), blocked(1002, "make")) == ["needs attention"] * 2
    assert told(row(State.FINISHED, 900), row(State.FINISHED, 1001, messages=4)) == ["finished"]


def test_a_reply_that_lands_long_after_its_turn_ended_is_no_second_event():
    before, working = row(State.FINISHED, 900), row(State.WORKING, 1001, messages=3)
    prompted, replied = row(State.FINISHED, 1001, messages=3), row(State.FINISHED, 1005, messages=4)

    assert told(before, working, prompted, replied) == ["finished"]


def test_becoming_ready_is_not_finishing():
    ready = row(State.FINISHED, 1002)

    assert told(row(State.IDLE), ready) == []
    assert told(row(State.WORKING, preparing=True), ready) == []
    assert told(blocked(900, reason="dialog"), ready) == []
