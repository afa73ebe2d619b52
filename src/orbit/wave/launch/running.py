"""What is left of a wave on the tmux server, which may differ from what its receipt says."""

import time
from typing import Literal, NamedTuple

from orbit.records.waves import Receipt
from orbit.sessions.pane_state import Phase
from orbit.tmux.panes import Pane, list_panes

DASHBOARD_ROLE = "wave-dashboard"
BROKER_ROLE = "wave-broker"
# Just after a launch, agents that are all at a shell do not yet make a stopped wave.
GRACE_SECONDS = 30

State = Literal["active", "paused", "stopped"]


class Running(NamedTuple):
    # Every pane of its tmux session, the user's own included.
    panes: list[Pane]
    dashboard: Pane | None
    broker: Pane | None
    # By agent id.
    agents: dict[str, Pane]


def look(receipt: Receipt) -> Running:
    panes = [pane for pane in list_panes() if pane.session_name == receipt.session_name]
    # Pane ids start again with each server, so an id alone proves nothing.
    ours = {pane.id: pane for pane in panes if pane.tags["wave"] == receipt.session_name}
    roles = {pane.tags["role"]: pane for pane in ours.values()}
    agents = {
        member.agent_id: ours[member.pane]
        for member in receipt.worktrees
        if member.pane in ours and not ours[member.pane].tags["role"]
    }
    return Running(panes, roles.get(DASHBOARD_ROLE), roles.get(BROKER_ROLE), agents)


def has_exited(pane: Pane) -> bool:
    """Whether an agent's pane has none of orbit's in it: only its shell, or nothing yet."""
    return pane.dead or Phase.parse(pane.tags["phase"]).name in ("", "exit")


def restarted(receipt: Receipt, running: Running) -> dict[str, int]:
    """The pid of each agent that the user has started again, in the shell that it left."""
    left = {name: pane.id for name, pane in running.agents.items() if has_exited(pane)}
    if not left:
        return {}
    from orbit.wave.broker import truth

    return {
        name: row.status.pid
        for name, row in truth.sessions(receipt, truth.own_settings()).items()
        if name in left and row.status.pane == left[name] and row.status.pid
        if not row.status.background and truth.observe(row).status != truth.EXITED
    }


def alive(receipt: Receipt, running: Running) -> set[str]:
    """The agents that run in their panes, whoever started them."""
    launched = {name for name, pane in running.agents.items() if not has_exited(pane)}
    return launched.union(restarted(receipt, running))


def is_stale(receipt: Receipt) -> bool:
    """Whether a crash or a reboot ended it, and not the user."""
    return receipt.status == "active" and not look(receipt).panes


def state(receipt: Receipt, running: Running) -> State:
    if not running.panes:
        return "stopped"
    settled = time.time() - receipt.launched_at > GRACE_SECONDS
    if settled and receipt.worktrees and not alive(receipt, running):
        return "stopped"
    return receipt.status
