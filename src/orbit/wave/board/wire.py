"""The parts of a broker's answers that the dashboard reads."""

from typing import Annotated, Any

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0, le=2**40)]


class AgentRow(Struct, frozen=True):
    agent_id: str
    status: str = ""
    cli: str | None = None
    phase: str | None = None
    last_seen_seconds: Count = 0
    waiting_for: str | None = None


class Staleness(Struct, frozen=True):
    stalled: bool = False
    idle_seconds: Count = 0


class Status(Struct, frozen=True):
    agents: tuple[AgentRow, ...]
    uptime_seconds: Count = 0
    wave: Staleness | None = None


class Entry(Struct, frozen=True):
    seq: int
    message: dict[str, Any]
    timestamp_unix_secs: Count = 0


class Log(Struct, frozen=True):
    entries: tuple[Entry, ...]
    epoch: int | None = None
