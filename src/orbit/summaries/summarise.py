"""Bring one session's summary up to date."""

import time
from collections.abc import Sequence
from threading import Event

from orbit.agents.contract.store import store
from orbit.config.settings import AgentSummary, Config
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.records import summaries
from orbit.records.summaries import Summary
from orbit.sessions.search.prose import Message
from orbit.summaries import prompt, rules
from orbit.summaries.asking import ask

# Under these, the answer would be paid for and say nothing.
MIN_CHARS, MIN_INPUT_CHARS = 40, 1000


def obstacle(session: Session, config: Config) -> str | None:
    """Why this session cannot be summarised, if it cannot."""
    if not config.summary.enabled:
        return "summaries are off; set `enabled = true` under [summary] in config.toml"
    for key, value, least in (
        ("max_chars", config.summary.max_chars, MIN_CHARS),
        ("max_input_chars", _input_limit(session.agent, config), MIN_INPUT_CHARS),
    ):
        if value < least:
            return f"a summary needs `{key}` of at least {least}; raise it in config.toml"
    if session.host:
        return f"that session is on {session.host}; summarise it there"
    return None if session.messages else "that session has no messages to summarise yet"


def summarise(
    session: Session,
    messages: Sequence[Message],
    config: Config,
    cancel: Event,
    rebuild: bool = False,
) -> Summary:
    """The stored summary if it is current, else a new one. A failure changes nothing."""
    old = None if rebuild else summaries.load(session.id)
    if old and rules.unseen(old, messages) == 0:
        return old
    if problem := obstacle(session._replace(messages=len(messages)), config):
        raise OrbitError(problem)
    base = old if old and rules.can_build_on(old, messages) else None
    settings = config.summary
    question = prompt.question(
        messages[base.covers :] if base else messages,
        base.text if base else None,
        settings.max_chars,
        _input_limit(session.agent, config),
    )
    summary = Summary(
        text=prompt.tidy(ask(session.agent, question, config, cancel), settings.max_chars),
        covers=len(messages),
        checksum=rules.checksum(messages[-1]),
        updates=base.updates + 1 if base else 0,
        written=time.time(),
        store=store(session.agent).root(),
        transcript=session.path,
    )
    summaries.save(session.id, summary)
    return summary


def _input_limit(agent: str, config: Config) -> int:
    own = config.summary.by_agent.get(agent, AgentSummary()).max_input_chars
    return own or config.summary.max_input_chars
