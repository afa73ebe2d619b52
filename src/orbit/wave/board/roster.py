"""The status table's rows and the line beneath it, from a broker's `/status`."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from orbit.model import State
from orbit.records.waves import SUPERVISOR
from orbit.text import ICONS, one_line
from orbit.wave.board.wire import AgentRow
from orbit.wave.broker.messages import STUCK_ON_PROMPT

MIN_TABLE_HEIGHT = 6
# The table's minimum grows with the wave up to this, so that a short pane hides no agent for
# the sake of old messages.
_ROOMY_TABLE_HEIGHT = 12
# Its border and one message.
_MIN_PANEL_HEIGHT = 3
_SYMBOLS = {
    "working": "🔵",
    "done": "🟢",
    "verified": "🟢",
    "committed": "🟣",
    "blocked": "🟡",
    # Padded to the two cells that the others take.
    STUCK_ON_PROMPT: f"{ICONS[State.NEEDS_ATTENTION]} ",
}


class Line(NamedTuple):
    agent: str
    cli: str
    status: str
    age: str
    # What it waits for, where the broker knows.
    note: str = ""
    stuck: bool = False


def ago(seconds: int) -> str:
    if seconds < 3600:
        return f"{seconds}s ago" if seconds < 60 else f"{seconds // 60}m ago"
    return f"{seconds // 3600}h {seconds % 3600 // 60}m ago"


def lines(agents: Sequence[AgentRow]) -> list[Line]:
    """The orchestrator first, then the others by name."""
    ordered = sorted(agents, key=lambda row: (row.agent_id != SUPERVISOR, row.agent_id))
    return [_line(row) for row in ordered]


def _line(row: AgentRow) -> Line:
    shows_phase = row.agent_id == SUPERVISOR or row.phase == STUCK_ON_PROMPT
    label = row.phase if shows_phase and row.phase else row.status
    symbol = _SYMBOLS.get(label) or _SYMBOLS.get(row.status, "⚪")
    return Line(
        one_line(row.agent_id, 60),
        one_line(row.cli or "", 20) or "?",
        f"{symbol} {one_line(label, 30)}",
        ago(row.last_seen_seconds),
        one_line(row.waiting_for or ""),
        label == STUCK_ON_PROMPT,
    )


def tally(agents: Sequence[AgentRow]) -> str:
    counts = Counter(row.status for row in agents)
    return (
        f"{len(agents)} agents: {counts['working']} working, "
        f"{counts['done'] + counts['verified']} done, {counts['blocked']} blocked, "
        f"{counts['committed']} committed"
    )


def layout(height: int, wanted: int, table_needs: int) -> tuple[bool, int]:
    """Whether the title shows, and the panel's height. An agent's row comes before the title."""
    titled = height - 2 - panel_height(height - 2, wanted, table_needs) != table_needs - 1
    return titled, panel_height(height - 1 - titled, wanted, table_needs)


def panel_height(room: int, wanted: int, table_needs: int) -> int:
    """The log panel's share of `room`. The table takes the rest, and its minimum comes first."""
    roomy = max(MIN_TABLE_HEIGHT, min(table_needs, _ROOMY_TABLE_HEIGHT, room - _MIN_PANEL_HEIGHT))
    height = min(wanted, room - roomy)
    return height if height >= min(wanted, _MIN_PANEL_HEIGHT) else 0
