"""What a wave's agents are really doing, as orbit reads it from their CLIs."""

from typing import NamedTuple

from orbit.config.load import load_config
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, State
from orbit.records.waves import Receipt
from orbit.sessions.evidence.waves import sessions_of
from orbit.sessions.monitor import Monitor
from orbit.text import one_line
from orbit.wave.broker import messages

STARTING, WORKING, IDLE, EXITED = "starting", "working", "idle", "exited"
_WANTS = {"permission": "asks permission", "question": "asks you", "error": "its turn failed"}


class Observation(NamedTuple):
    status: str
    phase: str | None = None
    message: str | None = None


def own_settings() -> Config:
    """A slip in orbit's own config.toml is reported elsewhere, and must not stop a wave."""
    try:
        return load_config()[0]
    except OrbitError:
        return Config()


def open_monitor(config: Config, streaming: bool = False) -> Monitor:
    # "calls" is the broker's own word about an agent, which must not come back as evidence.
    without = ("calls", "unread", "collisions", "marks", "hosts")
    return Monitor(config, live_only=True, streaming=streaming, without=without)


def sessions(receipt: Receipt, config: Config) -> dict[str, Session]:
    """Each agent's session at this moment."""
    with open_monitor(config) as monitor:
        return sessions_of(receipt, monitor.snapshot().sessions)


def observe(session: Session | None) -> Observation:
    if not session or session.status.state is State.SHELL:
        return Observation(EXITED)
    status = session.status
    if status.state is State.NEEDS_ATTENTION:
        phase = messages.STUCK_ON_ERROR if status.reason == "error" else messages.STUCK_ON_PROMPT
        wants = _WANTS.get(status.reason or "", "waits for you")
        return Observation(WORKING, phase, f"{wants}: {one_line(status.waiting_for or '', 2000)}")
    if status.preparing:
        return Observation(STARTING)
    return Observation(WORKING if status.state is State.WORKING else IDLE)
