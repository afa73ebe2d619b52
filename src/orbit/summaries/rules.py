"""When a summary is due, and whether it is updated or written afresh. The rules are pure."""

from collections.abc import Sequence
from zlib import crc32

from orbit.config import settings
from orbit.model import Session, State
from orbit.records.summaries import Summary
from orbit.sessions.search.prose import Message

# Each update can only lose more of what the last one left out.
MAX_UPDATES = 5


def checksum(message: Message) -> int:
    return crc32(message[1].encode(errors="replace"))


def unseen(summary: Summary, messages: Sequence[Message]) -> int | None:
    """How many messages came after it. None if what it covers has been rewritten, by a rewind."""
    covered = messages[: summary.covers]
    if covered and len(covered) == summary.covers and checksum(covered[-1]) == summary.checksum:
        return len(messages) - summary.covers
    return None


def can_build_on(summary: Summary, messages: Sequence[Message]) -> bool:
    new = unseen(summary, messages)
    return new is not None and 0 < new <= summary.covers and summary.updates < MAX_UPDATES


def is_mid_turn(session: Session) -> bool:
    status = session.status
    blocked = status.state is State.NEEDS_ATTENTION and status.reason not in ("error", "stopped")
    return blocked or status.state is State.WORKING


def is_due(session: Session, summary: Summary | None, config: settings.Summary) -> bool:
    """Whether to summarise a session that the user is looking at, unasked."""
    if not (config.enabled and config.auto and session.messages) or is_mid_turn(session):
        return False
    return not summary or session.messages - summary.covers >= max(1, config.auto_min_new_messages)
