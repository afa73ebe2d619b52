"""The kinds of message, and what makes one acceptable."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from orbit.records.rosters import Json
from orbit.records.waves import SUPERVISOR
from orbit.wave.broker import fields as f
from orbit.wave.broker.fields import Refusal

# The longest that a reader of the log may wait for news.
MAX_WAIT_SECONDS = 60
MAX_BYTES = 2 << 20
TOO_LARGE = "a message may be at most 2 MiB"

STATUS = "agent.status"
ARTIFACT = "agent.artifact"
BLOCKED = "agent.blocked"
QUESTION = "agent.question"
ANSWER = "agent.answer"
FEEDBACK = "agent.feedback"
VERIFIED = "agent.verified"
INTENT = "agent.intent"
ADVANCED_MAIN = "agent.advanced-main"
LEARNING = "agent.learning"
VERIFY_NOW = "supervisor.verify-now"


class Kind(NamedTuple):
    checks: Mapping[str, Callable[[str, Any], Any]]
    # The field that names who sends it, where that is not its subject.
    sender: str | None = None
    # The field that names its subject, where the envelope has no `agent_id`.
    subject: str | None = None
    # Its fields are at the top level, not in a `payload`.
    flat: bool = False
    # Only the orchestrator may send it.
    reserved: bool = False
    # An absent field that readers get as null. Other absent fields are left out.
    null: Literal["message"] | None = None


KINDS = {
    STATUS: Kind(
        {
            "status": f.text,
            "modified_files": f.strings,
            "message": f.optional,
            "activity": f.optional,
            "phase": f.optional,
            "cli": f.optional,
            "detail": f.anything,
        },
        null="message",
    ),
    ARTIFACT: Kind({"status": f.text, "exports": f.strings, "modified_files": f.strings}),
    BLOCKED: Kind({"needs": f.prose, "from": f.text}),
    QUESTION: Kind({"question": f.prose}),
    ANSWER: Kind(
        {"from": f.text, "answer": f.prose, "re": f.optional_prose}, sender="from", reserved=True
    ),
    FEEDBACK: Kind({"from": f.text, "errors": f.errors}, sender="from"),
    VERIFIED: Kind(
        {"verified_by": f.text, "message": f.optional},
        sender="verified_by",
        reserved=True,
        null="message",
    ),
    INTENT: Kind({"files": f.claims, "summary": f.text, "valid_for_seconds": f.positive}),
    ADVANCED_MAIN: Kind(
        {
            "from": f.agent_id,
            "merged_branch": f.text,
            "new_main_sha": f.text,
            "base": f.text,
            "merged_at": f.moment,
            "summary": f.optional,
        },
        subject="from",
        flat=True,
        reserved=True,
    ),
    LEARNING: Kind(
        {
            "id": f.string,
            "agent_id": f.agent_id,
            "category": f.text,
            "title": f.text,
            "body": f.anything,
            "timestamp": f.text,
            "branch_id": f.optional,
        },
        subject="agent_id",
    ),
    VERIFY_NOW: Kind({"branch_id": f.agent_id}, subject="branch_id", flat=True, reserved=True),
}


class Message(NamedTuple):
    """A message that has passed every check."""

    type: str
    # The agent that it is about: the sender of most kinds, the recipient of a reply.
    subject: str
    sender: str
    fields: Json
    # As readers get it, in JSON.
    text: str


_encode = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":")
).encode


def _to_json(wire: Json) -> bytes:
    return _encode(wire).encode()


def admit(
    document: Any, authority: bool = False, to_json: Callable[[Json], bytes] = _to_json
) -> Message:
    """Check a message. `authority` says that its sender has proved to be the orchestrator.

    The host passes a quicker `to_json`, which a verb cannot afford to import.
    """
    name = f.string("type", f.table("the message", document).get("type"))
    if not (kind := KINDS.get(name)):
        raise Refusal(f"unknown type {name[:100]!r}; choose from {', '.join(KINDS)}")
    wire: Json = {"type": name}
    if not kind.subject:
        wire["agent_id"] = f.agent_id("agent_id", document.get("agent_id"))
    given = document if kind.flat else f.table("payload", document.get("payload"))
    fields = {
        key: value
        for key, check in kind.checks.items()
        if (value := check(key, given.get(key))) is not None or key == kind.null
    }
    if name == LEARNING:
        if "body" not in given:
            raise Refusal("body is missing")
        fields.setdefault("body", None)
    subject = fields[kind.subject] if kind.subject else wire["agent_id"]
    sender = f.inbox_name(fields[kind.sender]) if kind.sender else subject
    if not authority and (
        kind.reserved
        or sender.lower() == SUPERVISOR
        or fields.get("status", "").strip().lower() == "verified"
    ):
        raise Refusal("authority required", 403)
    wire.update(fields if kind.flat else {"payload": fields})
    return Message(name, subject, sender, fields, _as_text(wire, to_json))


def _as_text(wire: Json, to_json: Callable[[Json], bytes]) -> str:
    try:
        data = to_json(wire)
    except UnicodeEncodeError:
        raise Refusal("the message holds text that is not valid Unicode") from None
    except ValueError:
        raise Refusal("the message holds a number that JSON cannot express") from None
    # Filling in the defaults makes a message a little longer than it came.
    if len(data) > MAX_BYTES + 1024:
        raise Refusal(TOO_LARGE, 413)
    return data.decode()
