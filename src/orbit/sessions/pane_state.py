"""The rules for a session in one of orbit's panes. They are pure: the clock is passed in."""

from typing import NamedTuple

from orbit.agents.contract.launch import Sighting
from orbit.agents.contract.live import Activity, Signal
from orbit.model import State, Status
from orbit.sessions.index.details import Details
from orbit.sessions.state import resolve

# A shell that has left its cursor after some text for this long is taken to be asking something.
SHELL_ASKS_AFTER = 5.0
# An agent that has drawn something and has not opened its session in this long is likewise.
AGENT_ASKS_AFTER = 20.0
# An agent that has had its session open this long is ready, if it has drawn anything at all.
READY_AFTER = 10.0
# A hook tells of a start a little before the agent takes prompts, which its own signal then tells.
HOOK_LEAD = 2.0

_ACTIVITIES: dict[State, Activity] = {
    State.WORKING: "working",
    State.NEEDS_ATTENTION: "blocked",
    State.FINISHED: "resting",
}


class Phase(NamedTuple):
    """A pane's `phase` tag: `shell TIME`, `agent TIME`, `ready TIME` or `exit CODE`."""

    name: str
    number: float

    @classmethod
    def parse(cls, tag: str) -> "Phase":
        name, _, number = tag.partition(" ")
        return cls(name, float(number) if number.replace(".", "", 1).lstrip("-").isdecimal() else 0)

    @property
    def is_starting(self) -> bool:
        return self.name in ("shell", "agent")


class Opening(NamedTuple):
    """What the screen of a pane that is starting shows."""

    # The text that the cursor stands after, or else the last line.
    last_line: str
    dialog: str | None
    takes_prompts: bool


def screen_counts(phase: Phase, now: float) -> bool:
    """Whether the screen of a pane that is starting can tell anything yet."""
    return phase.name != "shell" or now - phase.number > SHELL_ASKS_AFTER


def while_starting(
    phase: Phase, opening: Opening, opened: Status | None, cursor_x: int, now: float
) -> Status | None:
    """The status of an agent that is starting, or None once it is ready.

    `opened` is what its own signals say, once it has opened its session.
    """
    preparing = Status(State.WORKING, "starting", phase.number, preparing=True)
    asking = Status(State.NEEDS_ATTENTION, "screen", phase.number, reason="dialog")
    guess, waited = asking._replace(source="guess from screen"), now - phase.number
    if phase.name == "shell":
        is_asking = cursor_x and opening.last_line and screen_counts(phase, now)
        return guess._replace(waiting_for=opening.last_line) if is_asking else preparing
    if opening.dialog and not (opened and opened.state is State.NEEDS_ATTENTION):
        return asking._replace(waiting_for=opening.dialog)
    if opened and not opened.preparing:
        is_ready = opening.takes_prompts or opened.state is State.NEEDS_ATTENTION
        is_overdue = opening.last_line and now - (opened.since or phase.number) > READY_AFTER
        return None if is_ready or is_overdue else preparing
    # One that shows its prompt, or says that it is still starting, is more likely just slow.
    patience = AGENT_ASKS_AFTER * (4 if opening.takes_prompts or opened else 1)
    if opening.last_line and waited > patience:
        return guess._replace(waiting_for="a start-up dialog")
    return preparing


def is_premature(sighting: Sighting | None, phase: Phase, now: float) -> bool:
    """Whether a hook says that a starting agent is at rest, and its own signal may yet come."""
    if not (sighting and sighting.since and phase.is_starting):
        return False
    return sighting.state is State.FINISHED and abs(now - sighting.since) < HOOK_LEAD


def from_sighting(
    sighting: Sighting | None, signal: Signal, details: Details, now: float
) -> tuple[Status, bool]:
    """The status by what the agent told its pane, or else by its transcript alone.

    Also whether time alone may change it.
    """
    if sighting is None or sighting.state is None:
        signal = signal._replace(source=sighting.source if sighting else "guess from transcript")
    elif sighting.waiting_for and (details.calls or details.at <= (sighting.since or now)):
        _, source, _, since, reason, waiting_for = sighting
        if reason == "error" and details.ending == "failed":
            waiting_for = details.error or waiting_for
        return Status(sighting.state, source, since, reason, waiting_for, pid=signal.pid), False
    else:
        # A turn can end with no hook, and the transcript then knows better.
        is_stale = sighting.since and details.at > sighting.since and details.ending != "open"
        activity = "resting" if is_stale else _ACTIVITIES[sighting.state]
        signal = signal._replace(
            source=sighting.source, activity=activity, reason=sighting.reason, since=sighting.since
        )
    return resolve(signal, details, now, lambda _: True)
