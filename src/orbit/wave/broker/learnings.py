"""The lessons that the broker draws by itself."""

from orbit.records.rosters import Agent, Conflict, Json, Mark, State
from orbit.text import one_line, plural
from orbit.wave.broker import messages


def stuck_duration(name: str, agent: Agent, now: float, resolved: bool) -> list[Json]:
    if agent.blocked_at is None:
        return []
    seconds = int(now - agent.blocked_at)
    on = one_line(agent.blocked_on, 100)
    title = f"{name} was blocked on {on} for {seconds}s{'' if resolved else ', unresolved'}"
    body = {"agent_id": name, "blocked_on": on, "duration_seconds": seconds, "resolved": resolved}
    return [messages.learning("stuck_duration", title, body, now, name)]


def recovery_cycles(name: str, agent: Agent, now: float, verified: bool) -> list[Json]:
    if not agent.corrections:
        return []
    rounds = plural(agent.corrections, "round")
    title = f"{name} {'was verified' if verified else 'is unverified'} after {rounds} of feedback"
    body = {"agent_id": name, "count": agent.corrections, "verified": verified}
    return [messages.learning("recovery_cycles", title, body, now, name)]


def conflict_event(state: State, conflict: Conflict, now: float) -> list[Json]:
    """One lesson for each shape and pair, however often it recurs."""
    first, second = sorted(conflict.agents)
    key = f"learned {conflict.shape} {first} {second}"
    if not state.rules.learnings or key in state.marks:
        return []
    state.marks[key] = Mark(now)
    body: Json = {"shape": conflict.shape, "agents": [first, second], "files": conflict.files}
    if conflict.shape == "forward":
        ours, theirs = (
            state.worktrees[name].spec_id if name in state.worktrees else None
            for name in (first, second)
        )
        body["same_spec"] = ours is not None and ours == theirs
    title = f"{conflict.shape} conflict between {first} and {second}"
    return [messages.learning("conflict_event", title, body, now)]


def unfinished(state: State, now: float) -> list[Json]:
    """What is still open as the host exits."""
    return [
        lesson
        for name, agent in sorted(state.agents.items())
        for lesson in (
            *stuck_duration(name, agent, now, resolved=False),
            *recovery_cycles(name, agent, now, verified=False),
        )
    ]
