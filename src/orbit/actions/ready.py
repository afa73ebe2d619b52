"""Wait for an agent that has been started."""

import time

from orbit.actions.patience import looks, wait_until
from orbit.agents import AGENTS
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import DORMANT, Session, State
from orbit.records import aliases
from orbit.sessions.monitor import Monitor
from orbit.sessions.occupancy import PATIENCE, UNNAMED
from orbit.sessions.pane_state import Phase
from orbit.text import one_line
from orbit.tmux import keyboard, panes

LONGEST_PAUSE = 0.1
LAST_LINES = 6
# A prompt such as `/help` starts no turn, and is never seen to be taken.
PROMPT_PATIENCE = 10.0
# What is left out says nothing of whether an agent is ready.
_NOT_NEEDED = ("unread", "collisions")


class Exited(OrbitError):
    """The agent ended, or its pane closed, before it was ready."""

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        # A shell's codes for a command that it cannot execute, and cannot find.
        self.never_ran = code in (126, 127)


def wait_ready(pane: str, config: Config, timeout: float = 120) -> Session | None:
    """The pane's row, once its agent takes prompts or stops at a dialog (`status.reason`).

    A program that is no known agent has no row: for it, this returns None after `spawn_delay`.
    Raises Exited if the agent exits first.
    """
    with Monitor(config, live_only=True, without=_NOT_NEEDED) as monitor:
        for _ in looks(timeout, LONGEST_PAUSE):
            row = next((r for r in monitor.snapshot().sessions if r.status.pane == pane), None)
            if row is None or row.status.state is State.SHELL:
                if _is_ready_with_no_row(pane, config):
                    return None
            elif not row.status.preparing:
                return row
    raise OrbitError(f"the agent was not ready after {timeout:g} s; it is still starting in orbit")


def wait_prompt_taken(row: Session, config: Config) -> Session:
    """The row of a session that was started with a prompt, once it no longer rests before it."""

    def is_taken() -> bool:
        nonlocal row
        if row.status.state is State.FINISHED and not row.last_prompt:
            row = current(row, config)
            return False
        return True

    wait_until(is_taken, PROMPT_PATIENCE, 0.05)
    return row


def _is_ready_with_no_row(pane: str, config: Config) -> bool:
    found = panes.find_pane(pane)
    if found is None:
        raise Exited("the agent's pane closed before it was ready; start it again")
    phase, agent = Phase.parse(found.tags["phase"]), found.tags["agent"]
    if phase.name == "exit":
        raise Exited(why_it_exited(pane, agent, int(phase.number)), int(phase.number))
    has_had_time = phase.name != "shell" and time.time() > phase.number + config.spawn_delay
    return agent not in AGENTS and has_had_time


def why_it_exited(pane: str, agent: str, code: int) -> str:
    if code == 127 and agent:
        remedy = f"install it, or set `command` under [agents.{agent}] in the config"
        return f"your shell cannot find {agent}; {remedy}"
    # A banner may fill the top of the screen. The reason comes last.
    lines = [line for line in keyboard.capture(pane).splitlines() if line.strip()]
    said = one_line(" ".join(lines[-LAST_LINES:]), 600)
    return f"{agent or 'the command'} exited with code {code} before it was ready: {said}"


def current(session: Session, config: Config, states_only: bool = False) -> Session:
    """`session` as it is now. The row that a caller holds may be seconds old."""
    with Monitor(config, live_only=True, states_only=states_only, without=_NOT_NEEDED) as monitor:
        rows, warnings, *_ = monitor.snapshot()
        if warnings:
            # If tmux is what is wrong, its sessions would seem to run elsewhere or not at all.
            panes.list_panes(PATIENCE)
        ids = (session.id, aliases.follow(session.id))
        live = next((row for row in rows if row.id in ids), None)
        # A new row changes its id when its agent chooses one.
        renamed = (
            row for row in rows if row.status.pane and row.status.pane == session.status.pane
        )
        if live is None and session.id.startswith(UNNAMED):
            live = next(renamed, None)
        return live or monitor.catalogue.row(session.id) or session._replace(status=DORMANT)
