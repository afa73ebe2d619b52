"""What follows from a wave's messages: who is doing what, who waits, and who is in whose way.

The journal stores these records as JSON arrays. So they hold only what JSON gives back unchanged,
and a new field goes last and has a default.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from orbit.records.waves import SUPERVISOR

Json = dict[str, Any]
Presence = Literal["absent", "working", "finished"]
T = TypeVar("T")


class Rules(NamedTuple):
    """The settings that publishing needs, kept here so that a verb reads no config."""

    # 0: a wave never counts as stalled.
    stall_seconds: int = 1800
    # For how long after a commit `working` may replace `committed`.
    republish_seconds: int = 60
    nudge_on_commit: bool = True
    conflicts: bool = False
    window_seconds: int = 120
    warn_on_intent_overlap: bool = True
    escalate_on_violation: bool = True
    learnings: bool = False
    publish_learnings: bool = True
    supervisor_cli: str = ""


class Clock(NamedTuple):
    # Unix ms. A reader that sees another epoch is reading another journal.
    epoch: int = 0
    progress_at: float = 0.0
    # The host was stopped on purpose. Time spent so is no stall.
    resting: bool = False
    # When a conflict's timer or an intent next runs out.
    review_at: float | None = None

    def review_is_due(self, now: float) -> bool:
        return self.review_at is not None and self.review_at <= now


class Agent(NamedTuple):
    """An inbox, and once its owner has sent a status, a row of the roster."""

    listed: bool = False
    cli: str = ""
    status: str = ""
    phase: str | None = None
    # When `status` was last asserted, and when the agent was last heard of at all.
    status_at: float = 0.0
    seen_at: float = 0.0
    files: Sequence[str] = ()
    # The status and phase of its latest status message, whatever the row made of it.
    reported: str = ""
    # What orbit itself last saw its CLI doing; empty for a CLI that orbit cannot read.
    observed: str = ""
    observed_phase: str | None = None
    observed_message: str | None = None
    # An open `agent.blocked`: since when, on whom, and whether the orchestrator has replied.
    blocked_at: float | None = None
    blocked_on: str = ""
    block_heard: bool = False
    # Feedback since its last verdict.
    corrections: int = 0
    # The newest answer or feedback in its inbox. Up to `told_seq`, it has been told of them all.
    mail_seq: int = 0
    told_seq: int = 0

    @property
    def has_untold_mail(self) -> bool:
        return self.mail_seq > self.told_seq


class Worktree(NamedTuple):
    """A working tree that the host watches for an agent."""

    path: str
    cli: str = ""
    spec_id: str | None = None
    # The branch that it should be on. Only an agent of the receipt has one.
    branch: str | None = None
    head: str = ""
    # The newest reflog entry that has been dealt with.
    reflog: str = ""
    # When `head` or the number of ticked tasks last changed.
    moved_at: float = 0.0
    ticked: int | None = None


class Changes(NamedTuple):
    """An agent's uncommitted files."""

    files: Sequence[str] = ()


class Intent(NamedTuple):
    # Each path's regions; none claims the whole file.
    files: Mapping[str, Sequence[Json]]
    summary: str
    published_at: float
    valid_for_seconds: int
    # The message that first named just these files. Renewing an intent keeps it.
    first_seq: int

    @property
    def lapses_at(self) -> float:
        return self.published_at + self.valid_for_seconds


class Questions(NamedTuple):
    """What an agent has asked since it last had an answer, oldest first."""

    texts: Sequence[str]
    since: float
    latest_at: float


class Conflict(NamedTuple):
    shape: Literal["forward", "in-flight", "ownership"]
    # Sorted; but for ownership, the violator and then the owner.
    agents: Sequence[str]
    files: Sequence[str]
    detected_at: float
    # When it stopped holding. It is remembered, so that it is not announced again.
    ended_at: float | None = None
    # Forward: the intents that were compared. In-flight: what was decided after the window.
    note: str = ""


class Acknowledgement(NamedTuple):
    """The regions that two agents had declared in a file when their overlap was accepted."""

    regions: Mapping[str, Sequence[Json]]


class Mark(NamedTuple):
    """Something done once, or how far a job has got."""

    at: float = 0.0
    seq: int = 0
    size: int = 0


class Table(dict[str, T]):
    """Records by key. Change it only by assignment and `drop`, which note what to store."""

    def __init__(self, records: Mapping[str, T]) -> None:
        super().__init__(records)
        self.changed: set[str] = set()

    def __setitem__(self, key: str, record: T) -> None:
        self.changed.add(key)
        super().__setitem__(key, record)

    def drop(self, key: str) -> None:
        if self.pop(key, None) is not None:
            self.changed.add(key)


class State:
    """All of a wave's tables. Each is read when it is first used."""

    def __init__(self, read: Callable[[str], Mapping[str, list[Any]]] = lambda kind: {}) -> None:
        self._read = read
        self.loaded: dict[str, Table[Any]] = {}

    def _table(self, kind: type[T]) -> Table[T]:
        records = self._read(kind.__name__)
        table = Table({key: kind(*fields) for key, fields in records.items()})
        self.loaded[kind.__name__] = table
        return table

    @cached_property
    def agents(self) -> Table[Agent]:
        return self._table(Agent)

    @cached_property
    def worktrees(self) -> Table[Worktree]:
        return self._table(Worktree)

    @cached_property
    def changes(self) -> Table[Changes]:
        return self._table(Changes)

    @cached_property
    def intents(self) -> Table[Intent]:
        return self._table(Intent)

    @cached_property
    def questions(self) -> Table[Questions]:
        return self._table(Questions)

    @cached_property
    def conflicts(self) -> Table[Conflict]:
        return self._table(Conflict)

    @cached_property
    def acknowledgements(self) -> Table[Acknowledgement]:
        return self._table(Acknowledgement)

    @cached_property
    def marks(self) -> Table[Mark]:
        return self._table(Mark)

    @cached_property
    def _rules(self) -> Table[Rules]:
        return self._table(Rules)

    @cached_property
    def _clock(self) -> Table[Clock]:
        return self._table(Clock)

    @property
    def rules(self) -> Rules:
        return self._rules.get("") or Rules()

    @rules.setter
    def rules(self, rules: Rules) -> None:
        self._rules[""] = rules

    @property
    def clock(self) -> Clock:
        return self._clock.get("") or Clock()

    @clock.setter
    def clock(self, clock: Clock) -> None:
        self._clock[""] = clock

    def live_intents(self, now: float) -> dict[str, Intent]:
        return {name: one for name, one in sorted(self.intents.items()) if now < one.lapses_at}

    def orchestrator(self, launched_at: float) -> Presence:
        row = self.agents.get(SUPERVISOR)
        if not row or not row.listed:
            return "absent"
        final = row.phase == "summary" or row.status in ("done", "verified")
        # A last word from before an agent was added or brought back is not about this run.
        return "finished" if final and row.seen_at >= launched_at else "working"

    def idle_seconds(self, now: float) -> int:
        return max(0, int(now - self.clock.progress_at))

    def is_stalled(self, now: float) -> bool:
        return not self.clock.resting and 0 < self.rules.stall_seconds < self.idle_seconds(now)
