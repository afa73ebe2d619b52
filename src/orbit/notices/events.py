"""Find the events in a series of snapshots, each once."""

from typing import NamedTuple

from orbit import agents, paths
from orbit.model import Session, Snapshot, State


class Event(NamedTuple):
    # NEEDS_ATTENTION or FINISHED.
    kind: State
    session: Session

    @property
    def headline(self) -> str:
        session = self.session
        known = agents.AGENTS.get(session.agent)
        where = ":".join(filter(None, (session.host, paths.short(session.cwd))))
        headline = f"{known.label if known else session.agent} {self.kind}"
        return f"{headline} in {where}" if where else headline

    @property
    def message(self) -> str:
        parts = (self.session.title, self.session.status.waiting_for)
        return " — ".join(filter(None, parts)) or self.session.id


class Events:
    def __init__(self, started: float) -> None:
        self._started = started
        self._before: dict[str, Session] | None = None
        self._told: dict[str, object] = {}

    def since_last(self, snapshot: Snapshot) -> list[Event]:
        """The first snapshot only sets the scene."""
        before = self._before
        self._before = {
            session.key: session
            for session in snapshot.sessions
            if session.status.state is not State.IDLE or session.status.dispatch
        }
        if before is None:
            return []
        events = []
        for key, session in self._before.items():
            kind = _change(before.get(key), session)
            if kind and self._is_news(session, unseen=key not in before):
                events.append(Event(kind, session))
        return events

    def _is_news(self, session: Session, unseen: bool) -> bool:
        status = session.status
        # Rows also turn up late, as a backlog is indexed or a host connects.
        began = status.since or (session.modified if unseen else None)
        if began is not None and began < self._started:
            return False
        # Evidence that drops out for a moment and returns is not a second event.
        identity = (status.state, status.since or session.messages, status.waiting_for)
        if self._told.get(session.key) == identity:
            return False
        self._told[session.key] = identity
        return True


def _change(before: Session | None, now: Session) -> State | None:
    state = now.status.state
    if state is State.NEEDS_ATTENTION and _asks_anew(before, now):
        return state
    if state is State.FINISHED and _ended_a_turn(before, now):
        return state
    return None


def _asks_anew(before: Session | None, now: Session) -> bool:
    if before is None or before.status.state is not State.NEEDS_ATTENTION:
        return True
    # A second prompt can follow the first with no snapshot between them.
    return _began_again(before, now) and before.status.waiting_for != now.status.waiting_for


def _ended_a_turn(before: Session | None, now: Session) -> bool:
    if before is None or before.status.preparing:
        # Starting up, or being resumed, also ends in "finished". A reply from just now does not.
        return now.status.unread or now.status.dispatch is not None
    match before.status.state:
        case State.WORKING:
            return bool(now.messages or now.status.dispatch)
        case State.NEEDS_ATTENTION:
            return before.status.reason in ("permission", "question", "plan")
        case State.FINISHED:
            # A whole turn can fit between two snapshots. One message is not a turn, but a reply
            # that has landed well after the agent's signal.
            return _began_again(before, now) and now.messages >= before.messages + 2
    return False


def _began_again(before: Session, now: Session) -> bool:
    # Two kinds of evidence give two different times for one event.
    return before.status.source == now.status.source and before.status.since != now.status.since
