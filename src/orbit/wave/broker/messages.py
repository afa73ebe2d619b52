"""Write messages as they go on the wire."""

import json
from collections.abc import Sequence
from typing import Any

from orbit.records.rosters import Json
from orbit.records.waves import SUPERVISOR
from orbit.text import rfc3339
from orbit.wave.broker import protocol

INTENT_SECONDS = 900
# How feedback starts that the broker, not the orchestrator's judgement, is behind.
DETECTOR_TAG = "[conflict-detector]"
ACK_TAG = "[conflict-ack]"
# The `detail.source` of a status that orbit sends about an agent.
OBSERVER = "observer"
WATCHER = "watcher"
SWEEP = "sweep"

STUCK_ON_PROMPT = "stuck-on-prompt"
STUCK_ON_ERROR = "stuck-stream-timeout"
CONTEXT_BLOAT = "context-bloat"
BLOCKED_ON_SUPERVISOR = "blocked-on-supervisor"
NO_PROGRESS = "no-progress"


def is_alert(phase: str | None) -> bool:
    """Whether a phase says that an agent is getting nowhere."""
    alerts = (CONTEXT_BLOAT, BLOCKED_ON_SUPERVISOR, NO_PROGRESS)
    return phase in alerts or (phase or "").startswith("stuck")


def _envelope(kind: str, agent: str, payload: Json) -> Json:
    return {"type": kind, "agent_id": agent, "payload": payload}


def status(agent: str, status: str = "working", **payload: Any) -> Json:
    return _envelope(protocol.STATUS, agent, {"status": status, **payload})


def artifact(agent: str, status: str, files: Sequence[str], exports: Sequence[str] = ()) -> Json:
    payload = {"status": status, "exports": list(exports), "modified_files": list(files)}
    return _envelope(protocol.ARTIFACT, agent, payload)


def blocked(agent: str, needs: str, on: str) -> Json:
    return _envelope(protocol.BLOCKED, agent, {"needs": needs, "from": on})


def question(agent: str, text: str) -> Json:
    return _envelope(protocol.QUESTION, agent, {"question": text})


def answer(agent: str, text: str, about: str | None = None) -> Json:
    return _envelope(protocol.ANSWER, agent, {"from": SUPERVISOR, "answer": text, "re": about})


def feedback(
    agent: str, errors: Sequence[str], gate: str | None = None, sender: str = SUPERVISOR
) -> Json:
    tagged = [f"[{gate}] {error}" if gate else error for error in errors]
    return _envelope(protocol.FEEDBACK, agent, {"from": sender, "errors": tagged})


def verified(agent: str, message: str | None) -> Json:
    return _envelope(protocol.VERIFIED, agent, {"verified_by": SUPERVISOR, "message": message})


def intent(agent: str, summary: str, files: Sequence[str | Json], seconds: int) -> Json:
    payload = {"files": list(files), "summary": summary, "valid_for_seconds": seconds}
    return _envelope(protocol.INTENT, agent, payload)


def advanced_main(branch: str, sha: str, base: str, summary: str | None, now: float) -> Json:
    return {
        "type": protocol.ADVANCED_MAIN,
        "from": SUPERVISOR,
        "merged_branch": branch,
        "new_main_sha": sha,
        "base": base,
        "merged_at": rfc3339(now),
        "summary": summary,
    }


def verify_now(agent: str) -> Json:
    return {"type": protocol.VERIFY_NOW, "branch_id": agent}


def learning(category: str, title: str, body: Any, now: float, agent: str | None = None) -> Json:
    """The same lesson within one hour has the same id, so that it is kept once."""
    moment = rfc3339(now)
    identity = json.dumps([category, title, agent, body, moment[:13]], sort_keys=True)
    payload = {
        "id": _fnv1a(identity.encode()),
        "agent_id": SUPERVISOR,
        "category": category,
        "title": title,
        "body": body,
        "timestamp": moment,
        "branch_id": agent,
    }
    return {"type": protocol.LEARNING, "payload": payload}


def _fnv1a(data: bytes) -> str:
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:016x}"
