"""A wave's state in the shapes that readers get."""

from orbit.records.journals import Journal
from orbit.records.rosters import Agent, Json, State
from orbit.records.waves import SUPERVISOR
from orbit.text import one_line, rfc3339


def _row(state: State, name: str, agent: Agent, now: float) -> Json:
    launched = state.worktrees[name].cli if name in state.worktrees else ""
    row: Json = {
        "agent_id": name,
        "cli": (state.rules.supervisor_cli if name == SUPERVISOR else launched) or agent.cli,
        "status": agent.status,
        "last_seen_seconds": max(0, int(now - agent.seen_at)),
    }
    # A prompt that is still open outlasts whatever else is said about the agent meanwhile.
    if phase := agent.observed_phase or agent.phase:
        row["phase"] = phase
    if agent.observed_phase and agent.observed_message:
        row["waiting_for"] = agent.observed_message
    elif name != SUPERVISOR and (asked := state.questions.get(name)):
        row["waiting_for"] = f"asks: {one_line(asked.texts[-1], 2000)}"
    if agent.files:
        row["modified_files"] = agent.files
    return row


def roster(state: State, now: float) -> list[Json]:
    agents = sorted(state.agents.items())
    return [_row(state, name, agent, now) for name, agent in agents if agent.listed]


def staleness(state: State, now: float) -> Json:
    return {
        "last_progress_unix_secs": int(state.clock.progress_at),
        "idle_seconds": state.idle_seconds(now),
        "stall_threshold_seconds": state.rules.stall_seconds,
        "stalled": state.is_stalled(now),
    }


def status(journal: Journal, now: float) -> Json:
    """`/status`, less what only a host can say of itself."""
    state = journal.read()
    return {"agents": roster(state, now), "wave": staleness(state, now)}


def intents(state: State, now: float) -> list[Json]:
    return [
        {
            "branch_id": name,
            "files": list(intent.files),
            "regions": {path: regions for path, regions in intent.files.items() if regions},
            "summary": intent.summary,
            "published_at": rfc3339(intent.published_at),
            "valid_for_seconds": intent.valid_for_seconds,
        }
        for name, intent in state.live_intents(now).items()
    ]


def conflicts(state: State, now: float) -> list[Json]:
    """The conflicts that hold, one for each shape and pair."""
    live = state.live_intents(now)
    found: dict[tuple[str, ...], Json] = {}
    for one in sorted(state.conflicts.values(), key=lambda one: (one.detected_at, one.files)):
        if one.ended_at is None and (one.shape != "forward" or live.keys() >= set(one.agents)):
            first = {
                "shape": one.shape,
                "branches": list(one.agents),
                "files": [],
                "detected_at": rfc3339(one.detected_at),
            }
            found.setdefault((one.shape, *one.agents), first)["files"] += one.files
    return list(found.values())
