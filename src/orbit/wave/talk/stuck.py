"""Find the agents that are getting nowhere, from their true state and the journal."""

import json
from itertools import chain
from typing import NamedTuple

from orbit.git.run import attempt
from orbit.model import Session
from orbit.records.journals import Journal
from orbit.records.rosters import Agent, Json, Mark
from orbit.records.waves import SUPERVISOR, Receipt
from orbit.sessions.evidence.waves import sessions_of
from orbit.sessions.index.details import details_of
from orbit.text import count
from orbit.wave.broker import messages, protocol, truth
from orbit.wave.broker.fields import inbox_name
from orbit.wave.broker.publish import Transaction, open_journal, publishing
from orbit.wave.broker.summaries import idle_time
from orbit.wave.config.settings import Supervisor

REPEAT_SECONDS = 300


class Facts(NamedTuple):
    session: Session | None
    context_tokens: int | None
    # When its branch or its task list last moved.
    moved_at: float
    # When the work that it last handed in was sent back, if it was.
    sent_back_at: float | None = None


class Finding(NamedTuple):
    phase: str
    message: str


def diagnose(agent: Agent, facts: Facts, limits: Supervisor, now: float) -> Finding | None:
    """The first thing that is wrong. A limit of 0 turns its test off."""
    seen = truth.observe(facts.session)
    if seen.phase:
        return Finding(seen.phase, seen.message or "")
    # A commit is how an agent finishes. If it has rested since, the next move is not its own.
    awaits_verdict = (
        agent.status == "committed" and seen.status != truth.WORKING and not facts.sent_back_at
    )
    if awaits_verdict or agent.status in ("done", "verified"):
        return None
    if 0 < limits.context_bloat_threshold_k * 1000 <= (facts.context_tokens or 0):
        size = count(facts.context_tokens)
        return Finding(messages.CONTEXT_BLOAT, f"its context holds {size} tokens")
    if agent.blocked_at is not None and agent.blocked_on == SUPERVISOR and not agent.block_heard:
        waited = int(now - agent.blocked_at)
        if 0 < limits.blocked_on_supervisor_window_seconds <= waited:
            return Finding(messages.BLOCKED_ON_SUPERVISOR, f"no reply for {idle_time(waited)}")
    still = int(now - max(facts.moved_at, facts.sent_back_at or 0))
    if 0 < limits.no_progress_window_seconds <= still:
        return Finding(messages.NO_PROGRESS, f"no commit and no ticked task for {idle_time(still)}")
    return None


def _ticked(path: str) -> int:
    pattern = r"^[[:space:]]*([-*+]|[0-9]+[.)])[[:space:]]+\[[xX]\]"
    counts = attempt(path, "grep", "-chE", "--untracked", pattern, "--", ":(glob)**/tasks.md")
    return sum(int(line) for line in (counts or "").split())


def _sent_back(journal: Journal) -> dict[str, float | None]:
    """When the orchestrator first found fault with each agent's latest artifact."""
    found: dict[str, float | None] = {}
    if not any(agent.corrections for agent in journal.read().agents.values()):
        return found
    for entry in chain.from_iterable(journal.pages(0)):
        # Most of a log is neither, and need not be parsed.
        if protocol.ARTIFACT not in entry.text and protocol.FEEDBACK not in entry.text:
            continue
        message = json.loads(entry.text)
        name = message.get("agent_id")
        if message["type"] == protocol.ARTIFACT:
            found[name] = None
        elif name in found and _is_verdict(message):
            found[name] = found[name] or entry.at
    return found


def _is_verdict(message: Json) -> bool:
    return (
        message["type"] == protocol.FEEDBACK
        and inbox_name(message["payload"]["from"]) == SUPERVISOR
        and not message["payload"]["errors"][0].startswith(
            (messages.DETECTOR_TAG, messages.ACK_TAG)
        )
    )


def detect(receipt: Receipt, limits: Supervisor) -> list[Json]:
    """Every finding. Each is also published, unless it was within the last five minutes."""
    with truth.open_monitor(truth.own_settings()) as monitor:
        sessions = sessions_of(receipt, monitor.snapshot().sessions)
        contexts = monitor.query(
            lambda db: {name: details_of(db, s.id).context_tokens for name, s in sessions.items()}
        )
    found = []
    with open_journal(receipt) as journal:
        ticks = {name: _ticked(one.path) for name, one in journal.read().worktrees.items()}
        sent_back = _sent_back(journal)
        with publishing(journal) as transaction:
            state, now = transaction.state, transaction.now
            for name in sorted(ticks.keys() & state.worktrees.keys()):
                worktree = state.worktrees[name]
                moved_at = worktree.moved_at if worktree.ticked in (None, ticks[name]) else now
                state.worktrees[name] = worktree._replace(ticked=ticks[name], moved_at=moved_at)
                facts = Facts(sessions.get(name), contexts.get(name), moved_at, sent_back.get(name))
                if finding := diagnose(state.agents[name], facts, limits, now):
                    published = _announce(transaction, name, finding)
                    found.append({"agent_id": name, **finding._asdict(), "published": published})
    return found


def _announce(transaction: Transaction, name: str, finding: Finding) -> bool:
    state, key = transaction.state, f"stuck {name} {finding.phase}"
    recent = transaction.now - state.marks.get(key, Mark()).at < REPEAT_SECONDS
    # The host publishes a prompt or a failed turn as it happens.
    if recent or state.agents[name].observed_phase == finding.phase:
        return False
    state.marks[key] = Mark(transaction.now)
    detail = {"source": messages.SWEEP, "cause": finding.message}
    transaction.say(messages.status(name, **finding._asdict(), detail=detail))
    return True
