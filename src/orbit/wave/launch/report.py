"""A wave's state, as `orbit wave status` tells it."""

import time

from orbit.records.rosters import Json
from orbit.records.waves import SUPERVISOR, Place, Receipt
from orbit.wave.broker import views
from orbit.wave.broker.client import probe
from orbit.wave.broker.publish import open_journal
from orbit.wave.launch import hosting, running


def describe(place: Place) -> Json:
    receipt = place.receipt
    found = running.look(receipt)
    state, alive = running.state(receipt, found), running.alive(receipt, found)
    answer = probe(receipt.broker_url) if receipt.broker_url else None
    known = answer or _from_journal(receipt)
    rows = {row["agent_id"]: row for row in known.get("agents", ())}
    report: Json = {
        "session": receipt.session_name,
        "status": state,
        "mode": receipt.mode,
        "repo_path": receipt.repo_path,
        "tmux_running": bool(found.panes),
        "worktrees": [
            {
                "branch": member.branch,
                "agent_id": member.agent_id,
                "cli": member.cli,
                "worktree_path": member.worktree_path,
                "pane": pane.id if (pane := found.agents.get(member.agent_id)) else None,
                "running": member.agent_id in alive,
                "cli_session_id": member.cli_session_id,
                "spec_id": member.spec_id,
                "status": rows.get(member.agent_id, {}).get("status"),
                "phase": rows.get(member.agent_id, {}).get("phase"),
            }
            for member in receipt.worktrees
        ],
        "broker": "running" if answer else _why_silent(receipt, state),
        "broker_address": receipt.broker_address,
        "broker_url": receipt.broker_url,
        "uptime_seconds": answer["uptime_seconds"] if answer else None,
        "wave": known.get("wave"),
    }
    if place.identity == SUPERVISOR and receipt.broker_port:
        report["authority"] = receipt.broker_authority
    return report


def _from_journal(receipt: Receipt) -> Json:
    if not receipt.broker_port:
        return {}
    with open_journal(receipt) as journal:
        return views.status(journal, time.time())


def _why_silent(receipt: Receipt, state: running.State) -> str:
    if not receipt.broker_port:
        return "disabled"
    if state != "active":
        return state
    host = running.look(receipt).broker
    taken = not hosting.can_bind(receipt.broker_bind, receipt.broker_port)
    return "held by another program" if taken and (not host or host.dead) else "not responding"
