"""The rules that give an open session its state. They are pure: the clock is passed in."""

from collections.abc import Callable
from typing import NamedTuple

from orbit.agents.contract.live import Signal
from orbit.model import Reason, State, Status
from orbit.sessions.index.details import Call, Details

# A transcript lands a little after the signal. Until then a failed turn looks like a finished
# one, and a prompt has no command to show, so the row stays as it was for at most this long.
ENDING_LAG = 1.5
CALL_LAG = 0.35
# A command that has not started this long after the model asked for it is taken to be held.
HELD_AFTER = 0.3
# A dialog that opens this soon after launch was not opened by the user.
START_UP = 5.0
# Clocks of files and of transcripts differ by a tick or two.
SLACK = 0.05

_WAITS_FOR: dict[Reason, str] = {
    "permission": "a permission prompt",
    "question": "a question",
    "plan": "a plan to approve",
    "dialog": "a dialog",
    "error": "the turn failed",
}


class Verdict(NamedTuple):
    status: Status
    # Time alone may change it, so look again on the next tick.
    provisional: bool = False


def resolve(
    signal: Signal, details: Details, now: float, has_started: Callable[[Call], bool]
) -> Verdict:
    """`has_started` says whether the agent has run a command since it made a call."""
    base = Status(
        State.WORKING,
        signal.source,
        signal.since,
        where="elsewhere",
        pid=signal.pid,
        background=signal.background,
    )
    if signal.opened > now + 1:
        # The clock has been put back, so new records look older than the session.
        signal = signal._replace(opened=0)
    # What happened before this process opened the session is over, however it was left.
    if max(details.at, details.subagent_at) < signal.opened - SLACK:
        details = Details()
    calls = [call for call in details.calls if call.at >= signal.opened - SLACK]
    age = now - signal.since if signal.since else float("inf")
    match signal.activity:
        case None:
            return _from_transcript(base, signal, details, calls, now, has_started)
        case "starting" | "working":
            return Verdict(base._replace(preparing=signal.activity == "starting"))
        case "blocked" if signal.reason == "dialog":
            at_start = not signal.prompted and (signal.since or 0) - signal.opened < START_UP
            if at_start or details.ending == "open":
                return Verdict(_blocked(base, "dialog"))
        case "blocked":
            reason = signal.reason or "permission"
            if call := _asked(calls, reason):
                since = signal.since or call.at
                return Verdict(_blocked(base, call.asks or reason, call.text, since))
            lagging = 0 <= age < CALL_LAG
            return Verdict(base if lagging else _blocked(base, reason), lagging)
        case "failed":
            return Verdict(_blocked(base, "error", details.error, details.at))
        case "resting":
            is_outdated = details.at < (signal.prompted or 0) - SLACK
            if (is_outdated or details.ending == "open") and 0 <= age < ENDING_LAG:
                return Verdict(base, provisional=True)
            # The signal is read first, and a prompt can come between the two reads.
            is_behind = details.at > (signal.since or now) and abs(now - details.at) < ENDING_LAG
            if details.ending == "open" and is_behind:
                return Verdict(base._replace(since=details.at), provisional=True)
            if is_outdated:
                # A failure or a plan that the user has since replied to is not waiting for them.
                details = Details(at=details.at)
    return Verdict(_at_rest(base, signal, details))


def _blocked(base: Status, reason: Reason, text: str = "", since: float | None = None) -> Status:
    return base._replace(
        state=State.NEEDS_ATTENTION,
        reason=reason,
        waiting_for=text or _WAITS_FOR[reason],
        since=since or base.since,
    )


def _at_rest(base: Status, signal: Signal, details: Details) -> Status:
    if details.ending == "failed":
        return _blocked(base, "error", details.error, details.at)
    plan = next((call for call in details.calls if call.asks == "plan"), None)
    if plan and details.ending == "finished":
        # A dialog offers it after the turn. Closing that without an answer leaves no trace.
        return _blocked(base._replace(source="guess from transcript"), "plan", plan.text, plan.at)
    return base._replace(state=State.FINISHED, since=details.at or signal.opened)


def _asked(calls: list[Call], reason: Reason) -> Call | None:
    """The open call that a prompt is most likely about."""
    if reason == "question":
        return next((call for call in calls if call.asks == "question"), None)
    return min(calls, key=lambda call: (call.asks == "question", not call.gated), default=None)


def _from_transcript(
    base: Status,
    signal: Signal,
    details: Details,
    calls: list[Call],
    now: float,
    has_started: Callable[[Call], bool],
) -> Verdict:
    for call in calls if details.ending != "finished" or details.subagent_at else ():
        if call.asks and signal.approvals_unseen:
            # Such an agent may yet refuse the call itself, without asking anyone.
            if abs(now - call.at) <= HELD_AFTER:
                return Verdict(base, provisional=True)
            base = base._replace(source="guess from transcript")
        if call.asks:
            return Verdict(_blocked(base, call.asks, call.text, call.at))
    gated = [call for call in calls if call.gated] if signal.approvals_unseen else []
    if gated:
        # On disk, a command that waits for approval and one that runs slowly are the same.
        guess, call = base._replace(source="guess from transcript and processes"), gated[0]
        if abs(now - call.at) > HELD_AFTER and not has_started(call):
            guess = _blocked(guess, "permission", call.text, call.at)
        return Verdict(guess, provisional=True)
    if details.ending == "open" or details.subagent_at > signal.opened:
        return Verdict(base)
    return Verdict(_at_rest(base, signal, details))
