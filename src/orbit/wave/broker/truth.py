"""What a wave's agents are really doing, as orbit reads it from their CLIs."""

from collections.abc import Iterable
from typing import NamedTuple

from orbit.config.load import load_config
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, State
from orbit.records.waves import Receipt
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


def sessions_of(receipt: Receipt, rows: Iterable[Session]) -> dict[str, Session]:
    """Each agent's session: the one in its pane, or else its conversation wherever that runs."""
    live = [row for row in rows if row.status.state is not State.IDLE]
    by_pane = {row.status.pane: row for row in live if row.wave == receipt.session_name}
    by_id = {row.id: row for row in live}
    found = {
        member.agent_id: (member.pane and by_pane.get(member.pane))
        or by_id.get(member.cli_session_id or "")
        for member in receipt.worktrees
    }
    return {name: row for name, row in found.items() if row}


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
