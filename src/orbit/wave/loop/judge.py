"""The drive loop's rules: when to call for help, and when it is over. They do no I/O."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from orbit.model import State, Status
from orbit.records.rosters import Json, Presence
from orbit.text import one_line
from orbit.wave.broker import messages, protocol
from orbit.wave.config.settings import Correction

Outcome = Literal["completed", "escalated-for-review", "stuck", "heartbeat", "session-torn-down"]
Merge = Literal["merged", "nothing to merge", "not merged", "uncommitted work", "unknown"]

REPEAT_SECONDS = 300
HEARTBEAT_SECONDS = 25 * 60
# Mail that an idle agent has not been given by now is not going to arrive by itself.
UNDELIVERED_SECONDS = 60
# A wave that looks over must stay so for a while: a merge follows its verdict, and a person
# may retry an agent. An orchestrator that is still at work gets longer.
SETTLE_SECONDS = 20
MERGING_SECONDS = 300
_STAGES = ("started", "working", "committed", "done", "verified")
_UNAVAILABLE = re.compile(
    r"\b(401|429)\b|rate.?limit|usage.?limit|limit reached|quota|credit balance|too many requests"
    r"|/login|\blog(ged)? ?(in|out)\b|unauthori[sz]ed|authenticat|api key",
    re.IGNORECASE,
)


class Sight(NamedTuple):
    """One agent at one moment."""

    # Its status in the roster.
    label: str = ""
    # orbit's own view; None for a CLI that orbit cannot read.
    status: Status | None = None
    exited: bool = False
    # It has a first prompt, an answer or feedback still to get.
    owed: bool = False


class Escalation(NamedTuple):
    agent: str
    kind: str
    text: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.agent} {self.text}"


class Judge:
    def __init__(self, correction: Correction) -> None:
        self._correction = correction
        self._raised_at: dict[Escalation, float] = {}
        self._owed_since: dict[str, float] = {}
        self._cycles: Counter[str] = Counter()
        self._stages: dict[str, str] = {}
        self._ending: tuple[Outcome, float] | None = None
        self._ever_unavailable = False
        self.committers: set[str] = set()

    @property
    def escalations(self) -> list[Escalation]:
        return list(self._raised_at)

    def furthest(self, agent: str) -> str:
        return "abandoned" if self._is_abandoned(agent) else self._stages.get(agent, _STAGES[0])

    def hear(self, message: Json) -> None:
        """Take in the next message of the wave's log."""
        agent, payload = message.get("agent_id", ""), message.get("payload", {})
        stage = payload.get("status")
        if message["type"] == protocol.VERIFIED:
            stage, self._cycles[agent] = "verified", 0
        elif message["type"] == protocol.FEEDBACK and any(map(_names_a_gate, payload["errors"])):
            self._cycles[agent] += self._correction.auto_loopback
        if stage == "committed":
            self.committers.add(agent)
        if stage in _STAGES:
            self._stages[agent] = max(self._stages.get(agent, stage), stage, key=_STAGES.index)

    def escalate(self, sights: Mapping[str, Sight], now: float) -> list[Escalation]:
        """What someone should hear of now, and has not."""
        due = []
        for agent, sight in sights.items():
            for trouble in self._troubles(agent, sight, now):
                last = self._raised_at.get(trouble)
                repeats = trouble.kind in ("permission", "needs-input")
                if last is None or (repeats and now - last >= REPEAT_SECONDS):
                    self._raised_at[trouble] = now
                    self._ever_unavailable |= trouble.kind == "cli-unavailable"
                    due.append(trouble)
        return due

    def _troubles(self, agent: str, sight: Sight, now: float) -> Iterator[Escalation]:
        status = sight.status
        if sight.exited and not self._is_finished(agent, sight):
            yield Escalation(agent, "cli-exited", "has exited before finishing")
        elif status and status.state is State.NEEDS_ATTENTION:
            cause = one_line(status.waiting_for or "see its pane", 300)
            if status.reason == "permission":
                yield Escalation(agent, "permission", f"waits for approval of: {cause}")
            elif status.reason == "error":
                kind = "cli-unavailable" if _UNAVAILABLE.search(cause) else "turn-failed"
                yield Escalation(agent, kind, f"stopped on: {cause}")
            else:
                yield Escalation(agent, "needs-input", f"waits for a person: {cause}")
        if not (sight.owed and status and status.state is State.FINISHED):
            self._owed_since.pop(agent, None)
        elif now - self._owed_since.setdefault(agent, now) >= UNDELIVERED_SECONDS:
            yield Escalation(agent, "undelivered", "is idle, but a message cannot be typed into it")
        cycles, rules = self._cycles[agent], self._correction
        if cycles and cycles >= rules.max_cycles:
            verdict = "is abandoned" if rules.on_exhausted == "abandon" else "needs a person"
            yield Escalation(
                agent, "exhausted", f"{verdict} after {rules.max_cycles} failed checks"
            )
        elif cycles and cycles >= rules.escalate_after_cycles:
            text = f"has failed {rules.escalate_after_cycles} checks in a row"
            yield Escalation(agent, "slow-to-converge", text)

    def _is_exhausted(self, agent: str) -> bool:
        return self._cycles[agent] >= max(1, self._correction.max_cycles)

    def _is_abandoned(self, agent: str) -> bool:
        return self._is_exhausted(agent) and self._correction.on_exhausted == "abandon"

    def _is_finished(self, agent: str, sight: Sight) -> bool:
        return sight.label in ("done", "verified") or self._is_abandoned(agent)

    def _is_stranded(self, agent: str, sight: Sight) -> bool:
        failed = sight.status is not None and sight.status.reason == "error"
        return sight.exited or failed or self._is_exhausted(agent)

    def all_finished(self, sights: Mapping[str, Sight]) -> bool:
        return all(self._is_finished(agent, sight) for agent, sight in sights.items())

    def conclude(
        self,
        sights: Mapping[str, Sight],
        orchestrator: Presence,
        merges: Sequence[Merge] | None,
        idle_seconds: float,
        now: float,
    ) -> Outcome | None:
        """`merges` is git's word on each branch. It is asked for only once the work is finished."""
        ending: Outcome | None = None
        if merges is not None:
            clean = not self._ever_unavailable and not any(map(self._is_abandoned, sights))
            if all(merge in ("merged", "nothing to merge") for merge in merges):
                return "completed" if clean else "escalated-for-review"
            ending = "escalated-for-review"
        elif all(self._is_finished(*one) or self._is_stranded(*one) for one in sights.items()):
            ending = "stuck"
        if not ending:
            self._ending = None
            return "heartbeat" if idle_seconds >= HEARTBEAT_SECONDS else None
        if not self._ending or self._ending[0] != ending:
            self._ending = ending, now
        patience = {"absent": SETTLE_SECONDS, "working": MERGING_SECONDS, "finished": 0}
        quiet = min(now - self._ending[1], idle_seconds)
        return ending if quiet >= patience[orchestrator] else None


def _names_a_gate(error: str) -> bool:
    is_the_brokers = error.startswith((messages.DETECTOR_TAG, messages.ACK_TAG))
    return not is_the_brokers and bool(re.match(r"\[[^\]\n]+\] ", error))
