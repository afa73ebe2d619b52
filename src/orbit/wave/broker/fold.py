"""What one message does to a wave's state. These rules read no clock and touch no file."""

from collections.abc import Sequence
from typing import NamedTuple

from orbit.records.rosters import Agent, Changes, Intent, Json, Questions, State
from orbit.records.waves import SUPERVISOR
from orbit.wave.broker import learnings, messages, protocol
from orbit.wave.broker.fields import inbox_name
from orbit.wave.broker.protocol import Message
from orbit.wave.broker.regions import by_path

# Only another of these, or a sign that the agent is at work again, replaces one.
STICKY = frozenset({"done", "verified", "blocked", "committed"})
MAX_OPEN_QUESTIONS = 50
_NEW = Agent()


class Outcome(NamedTuple):
    inboxes: Sequence[str] = ()
    progress: bool = False
    # Messages of the broker's own, to publish right after it.
    follow_ups: Sequence[Json] = ()
    lessons: Sequence[Json] = ()
    # It changed a file set, an intent or an acknowledgement.
    bears_on_conflicts: bool = False


def apply(state: State, message: Message, seq: int, now: float) -> Outcome:
    outcome = _RULES[message.type](state, message, seq, now)
    if outcome.progress:
        note_progress(state, now)
    return outcome


def note_progress(state: State, now: float) -> None:
    if state.clock.progress_at != now:
        state.clock = state.clock._replace(progress_at=now)


def set_changes(state: State, agent: str, files: Sequence[str]) -> bool:
    """Give an agent its file set, and say whether that is news."""
    if not files and agent not in state.changes:
        return False
    paths = sorted({path.strip() for path in files})
    if paths == list(state.changes[agent].files if agent in state.changes else ()):
        return False
    state.changes[agent] = Changes(paths)
    return True


def _everyone_but(state: State, sender: str) -> list[str]:
    return [name for name in state.agents if name != sender]


def _supervisor(state: State) -> list[str]:
    if SUPERVISOR not in state.agents:
        state.agents[SUPERVISOR] = _NEW
    return [SUPERVISOR]


def _status(state: State, message: Message, seq: int, now: float) -> Outcome:
    name, fields = message.subject, message.fields
    agent = state.agents.get(name, _NEW)
    status, phase, detail = fields["status"], fields.get("phase") or None, fields.get("detail")
    source = detail.get("source") if isinstance(detail, dict) else None
    # orbit's remarks about an agent know nothing of its files.
    remark = source in (messages.OBSERVER, messages.SWEEP)
    reported = f"{status}\n{phase or ''}"
    progress = reported != agent.reported and not messages.is_alert(phase)
    if source == messages.OBSERVER:
        agent = agent._replace(
            observed=status, observed_phase=phase, observed_message=fields["message"]
        )
        phase = None
    if _takes_label(state, agent, fields, source, now):
        label, label_at = status, now
    else:
        label, label_at = agent.status, agent.status_at
    state.agents[name] = agent._replace(
        listed=True,
        cli=agent.cli or fields.get("cli", "").strip(),
        status=label,
        status_at=label_at,
        phase=phase,
        seen_at=now,
        files=agent.files if remark else fields["modified_files"],
        reported=reported,
    )
    # A heartbeat names no files. Where there is a watcher, only its word counts.
    own_word = not remark and name not in state.worktrees
    changed = own_word and set_changes(state, name, fields["modified_files"])
    return Outcome(progress=progress, bears_on_conflicts=changed)


def _takes_label(state: State, agent: Agent, fields: Json, source: object, now: float) -> bool:
    status = fields["status"]
    if status in STICKY:
        return True
    # These two only presume that it works. An idle agent's files were changed by someone else.
    if source in (messages.WATCHER, messages.SWEEP) and agent.observed not in ("", "working"):
        return False
    if agent.status not in STICKY:
        return True
    if source == messages.OBSERVER:
        # Seeing a turn takes a moment, in which the agent may already have finished it.
        began = fields["detail"].get("turn_began")
        return isinstance(began, (int, float)) and began > agent.status_at
    if status != "working" or messages.is_alert(fields.get("phase")):
        return False
    if agent.status == "committed":
        ttl = state.rules.republish_seconds
        return ttl > 0 and now - agent.status_at <= ttl
    return agent.status == "blocked" and source != messages.WATCHER


def _heard(state: State, name: str, now: float, status: str | None) -> Agent:
    """An agent's record after a message of its own that is no status, and so makes no row."""
    agent = state.agents.get(name, _NEW)._replace(seen_at=now, phase=None)
    known = agent.listed or name in state.worktrees
    if status and known and (status in STICKY or agent.status not in STICKY):
        return agent._replace(status=status, status_at=now)
    return agent


def _artifact(state: State, message: Message, seq: int, now: float) -> Outcome:
    name, fields = message.subject, message.fields
    agent = _heard(state, name, now, fields["status"])
    state.agents[name] = agent._replace(files=fields["modified_files"], blocked_at=None)
    nudge = fields["status"] == "committed" and state.rules.nudge_on_commit
    return Outcome(
        _everyone_but(state, name),
        progress=True,
        follow_ups=[messages.verify_now(name)] if nudge else (),
        lessons=learnings.stuck_duration(name, agent, now, resolved=True),
    )


def _blocked(state: State, message: Message, seq: int, now: float) -> Outcome:
    on = inbox_name(message.fields["from"])
    agent = _heard(state, message.subject, now, "blocked")
    # Saying it again does not restart the wait.
    again = agent.blocked_at is not None and agent.blocked_on == on and not agent.block_heard
    state.agents[message.subject] = agent._replace(
        blocked_at=agent.blocked_at if again else now, blocked_on=on, block_heard=False
    )
    return Outcome(_supervisor(state) if on == SUPERVISOR else [on])


def _intent(state: State, message: Message, seq: int, now: float) -> Outcome:
    name, fields = message.subject, message.fields
    state.agents[name] = _heard(state, name, now, None)
    files, before = by_path(fields["files"], state.worktrees.values()), state.intents.get(name)
    first_seq = (
        before.first_seq if before and now < before.lapses_at and before.files == files else seq
    )
    state.intents[name] = Intent(
        files, fields["summary"], now, fields["valid_for_seconds"], first_seq
    )
    return Outcome(_everyone_but(state, name), bears_on_conflicts=True)


def _question(state: State, message: Message, seq: int, now: float) -> Outcome:
    text = message.fields["question"]
    asked = state.questions.get(message.subject) or Questions((), now, now)
    if text in asked.texts:
        return Outcome()
    texts = [*asked.texts, text][-MAX_OPEN_QUESTIONS:]
    state.questions[message.subject] = asked._replace(texts=texts, latest_at=now)
    return Outcome(_supervisor(state))


def _mailed(state: State, name: str, seq: int) -> Agent:
    """An agent's record once its inbox has a message that it must be told of."""
    agent = state.agents.get(name, _NEW)
    told_seq = agent.told_seq if agent.has_untold_mail else seq - 1
    return agent._replace(mail_seq=seq, told_seq=told_seq)


def _answer(state: State, message: Message, seq: int, now: float) -> Outcome:
    name = message.subject
    state.questions.drop(name)
    state.agents[name] = _mailed(state, name, seq)._replace(block_heard=True)
    return Outcome([name])


def _feedback(state: State, message: Message, seq: int, now: float) -> Outcome:
    name, first = message.subject, message.fields["errors"][0]
    agent = _mailed(state, name, seq)
    official = message.sender == SUPERVISOR
    warning = official and first.startswith(messages.DETECTOR_TAG)
    accepted = False
    if official and any(error.startswith(messages.ACK_TAG) for error in message.fields["errors"]):
        from orbit.wave.broker.conflicts import acknowledge

        accepted = acknowledge(state, message.fields["errors"])
    elif not warning:
        agent = agent._replace(
            corrections=agent.corrections + 1, block_heard=agent.block_heard or official
        )
    state.agents[name] = agent
    return Outcome([name], progress=not warning, bears_on_conflicts=accepted)


def _verified(state: State, message: Message, seq: int, now: float) -> Outcome:
    name = message.subject
    agent = state.agents.get(name, _NEW)
    if name in state.agents:
        settled = agent._replace(corrections=0, block_heard=True)
        if agent.listed:
            settled = settled._replace(status="verified", status_at=now, phase=None)
        state.agents[name] = settled
        state.questions.drop(name)
    return Outcome(
        _everyone_but(state, message.sender),
        progress=True,
        lessons=learnings.recovery_cycles(name, agent, now, verified=True),
    )


def _advanced_main(state: State, message: Message, seq: int, now: float) -> Outcome:
    return Outcome(_everyone_but(state, message.sender), progress=True)


def _learning(state: State, message: Message, seq: int, now: float) -> Outcome:
    about = inbox_name(message.fields.get("branch_id", ""))
    return Outcome([about] if about else _supervisor(state))


def _verify_now(state: State, message: Message, seq: int, now: float) -> Outcome:
    return Outcome(_supervisor(state))


_RULES = {
    protocol.STATUS: _status,
    protocol.ARTIFACT: _artifact,
    protocol.BLOCKED: _blocked,
    protocol.QUESTION: _question,
    protocol.ANSWER: _answer,
    protocol.FEEDBACK: _feedback,
    protocol.VERIFIED: _verified,
    protocol.INTENT: _intent,
    protocol.ADVANCED_MAIN: _advanced_main,
    protocol.LEARNING: _learning,
    protocol.VERIFY_NOW: _verify_now,
}
