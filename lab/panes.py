"""Reach a session in orbit's own tmux server, as a user who had attached to it would."""

import os
from pathlib import Path

from lab.agents import MANNERS, RunningAgent
from lab.sandbox import Sandbox
from lab.terminal import Terminal
from lab.waiting import eventually


def pane_terminal(sandbox: Sandbox, pane: str) -> Terminal:
    return Terminal(Path(sandbox.env["TMUX_TMPDIR"]) / f"tmux-{os.getuid()}/orbit", pane)


def agent_in_orbit(sandbox: Sandbox, session_id: str) -> RunningAgent:
    row = sandbox.row(session_id)
    assert row
    return RunningAgent(MANNERS[row["agent"]], pane_terminal(sandbox, row["pane"]))


def row_when(sandbox: Sandbox, session_id: str, **wanted: object) -> dict:
    """A session's row, once it has these values."""

    def matching() -> dict | None:
        row = sandbox.row(session_id) or {}
        return row if all(row.get(key) == value for key, value in wanted.items()) else None

    return eventually(
        matching, explain=lambda: f"wanted {wanted} in {sandbox.rows()}", interval=0.2
    )
