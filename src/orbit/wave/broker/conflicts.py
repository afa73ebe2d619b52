"""Find agents that are in each other's way. It advises and never blocks."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Literal

from orbit.records.rosters import Acknowledgement, Conflict, Intent, Json, State
from orbit.records.waves import SUPERVISOR
from orbit.text import one_line, rfc3339
from orbit.wave.broker import learnings, messages, regions
from orbit.wave.names import FOLDER

# Two agents that reformat the whole tree have one problem, not ten thousand.
MAX_FILES_PER_PAIR = 50
_NAMED_FILES = 10
# A commit empties a file set. An overlap that returns this soon is the same overlap.
_SHORTEST_GAP = 60

Pair = tuple[str, str]


def acknowledge(state: State, errors: Sequence[str]) -> bool:
    """Note each `[conflict-ack] A B FILE` among the orchestrator's errors."""
    found = False
    for error in errors:
        words = error.split(maxsplit=3)
        if len(words) == 4 and words[0] == messages.ACK_TAG:
            pair = sorted(words[1:3])
            path = regions.as_git_spells(words[3], state.worktrees.values())
            declared = {name: _declared(state.intents, name, path) for name in pair}
            state.acknowledgements[_key("in-flight", pair, path)] = Acknowledgement(declared)
            found = True
    return found


def _key(shape: str, agents: Sequence[str], path: str = "") -> str:
    return " ".join((shape, *agents, path))


def _declared(intents: Mapping[str, Intent], name: str, path: str) -> Sequence[Json]:
    return intents[name].files.get(path, []) if name in intents else []


def _listed(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - _NAMED_FILES} more" if len(paths) > _NAMED_FILES else ""
    return ", ".join(one_line(path, 500) for path in paths[:_NAMED_FILES]) + more


def _shared(files: Mapping[str, set[str]]) -> Iterator[tuple[Pair, list[str]]]:
    for first, second in combinations(sorted(files), 2):
        paths = [path for path in files[first] & files[second] if not path.startswith(f"{FOLDER}/")]
        if paths:
            yield (first, second), sorted(paths)


class Review:
    """One look at a wave. It updates the conflicts, and collects what to publish about them."""

    def __init__(self, state: State, now: float) -> None:
        self.state, self.now, self.rules = state, now, state.rules
        self.messages: list[Json] = []
        self.lessons: list[Json] = []
        self._intents = {n: one for n, one in state.live_intents(now).items() if n != SUPERVISOR}
        self._files = {n: set(one.files) for n, one in state.changes.items() if n != SUPERVISOR}
        self._holding: set[str] = set()
        self._deadlines = [intent.lapses_at for intent in self._intents.values()]
        self._forget_old_overlaps()
        self._forward()
        self._in_flight()
        self._ownership()
        self._end_the_rest()
        review_at = min(self._deadlines, default=None)
        if review_at != state.clock.review_at:
            state.clock = state.clock._replace(review_at=review_at)

    def _warn(self, agent: str, text: str) -> None:
        self.messages.append(messages.feedback(agent, [f"{messages.DETECTOR_TAG} {text}"]))

    def _warn_both(self, pair: Pair, text: str, advice: str) -> None:
        for agent, other in (pair, pair[::-1]):
            self._warn(agent, f"{text} with {other}. {advice}")

    def _escalate(self, text: str) -> None:
        self.messages.append(messages.question(SUPERVISOR, f"{messages.DETECTOR_TAG} {text}"))

    def _learn(
        self, shape: Literal["forward", "in-flight", "ownership"], pair: Pair, paths: list[str]
    ) -> None:
        conflict = Conflict(shape, pair, paths[:_NAMED_FILES], self.now)
        self.lessons += learnings.conflict_event(self.state, conflict, self.now)

    def _hold(self, key: str, conflict: Conflict) -> bool:
        """Note that a conflict holds now, and say whether it is new."""
        self._holding.add(key)
        known = self.state.conflicts.get(key)
        if not known:
            self.state.conflicts[key] = conflict
        elif known.ended_at is not None:
            self.state.conflicts[key] = known._replace(ended_at=None)
        return not known

    def _forget_old_overlaps(self) -> None:
        gap = max(self.rules.window_seconds, _SHORTEST_GAP)
        for key, one in list(self.state.conflicts.items()):
            if one.shape == "in-flight" and one.ended_at and self.now - one.ended_at >= gap:
                self.state.conflicts.drop(key)

    def _end_the_rest(self) -> None:
        for key in self.state.conflicts.keys() - self._holding:
            conflict = self.state.conflicts[key]
            if conflict.shape == "forward":
                self.state.conflicts.drop(key)
            elif conflict.ended_at is None:
                self.state.conflicts[key] = conflict._replace(ended_at=self.now)

    def _forward(self) -> None:
        for pair, paths in _shared({name: set(one.files) for name, one in self._intents.items()}):
            ours, theirs = (self._intents[name] for name in pair)
            key, compared = _key("forward", pair), f"{ours.first_seq} {theirs.first_seq}"
            if key in self.state.conflicts and self.state.conflicts[key].note == compared:
                self._holding.add(key)
                continue
            paths = [path for path in paths if regions.meet(ours.files[path], theirs.files[path])]
            if not paths:
                continue
            self._holding.add(key)
            self.state.conflicts[key] = Conflict(
                "forward", list(pair), paths[:MAX_FILES_PER_PAIR], self.now, note=compared
            )
            if self.rules.warn_on_intent_overlap:
                places = [_place(path, ours.files[path], theirs.files[path]) for path in paths]
                advice = "You both intend to edit there: agree who goes first, or narrow it."
                self._warn_both(pair, f"forward conflict on {_listed(places)}", advice)
                self._learn("forward", pair, paths)

    def _in_flight(self) -> None:
        for pair, shared in _shared(self._files):
            paths = shared[:MAX_FILES_PER_PAIR]
            new = [
                path
                for path in paths
                if self._hold(
                    _key("in-flight", pair, path),
                    Conflict("in-flight", list(pair), [path], self.now),
                )
            ]
            if new:
                listed = _listed(new + shared[MAX_FILES_PER_PAIR:])
                advice = "You both have uncommitted changes there: agree on it before you commit."
                self._warn_both(pair, f"in-flight conflict on {listed}", advice)
                self._learn("in-flight", pair, new)
            decisions = {path: self._decide(pair, path) for path in paths}
            if additive := [path for path in paths if decisions[path] == "additive"]:
                advice = "It is additive, as your regions do not meet: carry on."
                self._warn_both(pair, f"in-flight conflict on {_listed(additive)}", advice)
            if lasting := [path for path in paths if decisions[path] == "escalated"]:
                self._escalate(
                    f"in-flight conflict on {_listed(lasting)} between {pair[0]} and {pair[1]}, "
                    f"open since {rfc3339(self._began(pair, lasting))}. Who should give way?"
                )

    def _began(self, pair: Pair, paths: list[str]) -> float:
        keys = (_key("in-flight", pair, path) for path in paths)
        return min(self.state.conflicts[key].detected_at for key in keys)

    def _decide(self, pair: Pair, path: str) -> str | None:
        """What an overlap has just come to, if its window has just closed."""
        key = _key("in-flight", pair, path)
        conflict = self.state.conflicts[key]
        if accepted := self.state.acknowledgements.get(key):
            declaring = (n for n in pair if n in self._intents and path in self._intents[n].files)
            if all(self._intents[n].files[path] == accepted.regions[n] for n in declaring):
                if conflict.note != "acknowledged":
                    self.state.conflicts[key] = conflict._replace(note="acknowledged")
                return None
            self.state.acknowledgements.drop(key)
            conflict = self.state.conflicts[key] = conflict._replace(note="")
        if conflict.note:
            return None
        if self.now < (deadline := conflict.detected_at + self.rules.window_seconds):
            self._deadlines.append(deadline)
            return None
        meet = regions.meet(*(_declared(self._intents, name, path) for name in pair))
        decision = "escalated" if meet else "additive"
        self.state.conflicts[key] = conflict._replace(note=decision)
        return decision

    def _ownership(self) -> None:
        for name, files in sorted(self._files.items()):
            unclaimed = files.difference(self._intents[name].files if name in self._intents else ())
            for owner, intent in self._intents.items():
                taken = unclaimed.intersection(intent.files)
                new = [
                    path
                    for path in sorted(taken)[:MAX_FILES_PER_PAIR]
                    if not _is_task_list(path)
                    and self._hold(
                        _key("ownership", [name], path),
                        Conflict("ownership", [name, owner], [path], self.now),
                    )
                ]
                if not new:
                    continue
                text = f"ownership violation on {_listed(new)}"
                self._warn(name, f"{text}, claimed by {owner}. Undo your change, or ask first.")
                if self.rules.escalate_on_violation:
                    self._escalate(f"{text}: {name} changed what {owner} has claimed. Allow it?")
                self._learn("ownership", (name, owner), new)


def _is_task_list(path: str) -> bool:
    """Every agent of a spec ticks its boxes in the same file."""
    return path.rpartition("/")[2] == "tasks.md"


def _place(path: str, ours: Sequence[Json], theirs: Sequence[Json]) -> str:
    named = ", ".join(dict.fromkeys(map(regions.describe, (*ours, *theirs))))
    if regions.incomparable(ours, theirs):
        named += "; a range and a name cannot be compared, so they count as meeting"
    return f"{path} ({named})" if named else path
