"""Bring a wave's tmux session into line with its receipt, whatever is left of it."""

import contextlib
import os
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from orbit.actions.kill import close_pane
from orbit.actions.resume import is_at_prompt
from orbit.agents.contract.launch import clean_environment
from orbit.errors import OrbitError
from orbit.records import waves
from orbit.records.waves import Receipt
from orbit.tmux import layout, panes, server
from orbit.tmux.server import TmuxError
from orbit.wave.broker.members import follow
from orbit.wave.kit import files
from orbit.wave.launch import grid, hosting, running
from orbit.wave.launch.context import Context
from orbit.wave.launch.running import DASHBOARD_ROLE, Running
from orbit.wave.loop.lease import is_held

# Roomy enough for a row of five while no terminal is attached.
DETACHED_SIZE = (240, 64)


def wants_dashboard(receipt: Receipt) -> bool:
    return bool(receipt.broker_port) or receipt.mode == "supervisor"


def build(context: Context, receipt: Receipt, starting: Collection[str]) -> Receipt:
    """Make the panes that are missing, with one ready for each agent in `starting`.

    Unless the wave is paused, its host and its dashboard are running on return.
    """
    name, found = receipt.session_name, running.look(receipt)
    if found.panes and not any(pane.tags["wave"] == name for pane in found.panes):
        raise OrbitError(f"a tmux session named {name} is in the way; close it")
    awake = receipt.status != "paused"
    needs_host = awake and not (found.broker and hosting.answers(receipt))
    if needs_host:
        receipt = _readdress(context, receipt, found)
    needs_dashboard = awake and wants_dashboard(receipt) and not found.dashboard
    receipt = _make_panes(receipt, starting, needs_dashboard)
    if needs_dashboard and receipt.dashboard_pane:
        hosting.run_verb(receipt.dashboard_pane, receipt, "__dashboard", DASHBOARD_ROLE)
    publish(context, receipt)
    if needs_host and receipt.broker_port:
        hosting.start(receipt, _grid_panes(receipt)[0])
    return receipt


def publish(context: Context, receipt: Receipt) -> None:
    """Tell the grid, the journal and the agents' files of a change to the receipt."""
    arrange(context, receipt)
    follow(receipt, context.config)
    for warning in files.write_all(receipt, context.config, is_held(receipt)):
        context.warn(warning)
    files.write_discovery(receipt)


def _readdress(context: Context, receipt: Receipt, found: Running) -> Receipt:
    if found.broker:
        hosting.stop(found.broker)
    moved = hosting.with_address(receipt, context.config.broker)
    if moved.broker_url != receipt.broker_url and running.alive(receipt, found):
        context.warn("the broker has moved, so the running agents' GIT_PAW_BROKER_URL is old")
    return waves.update(
        receipt.session_name, lambda saved: moved._replace(worktrees=saved.worktrees)
    )


def _make_panes(receipt: Receipt, starting: Collection[str], needs_dashboard: bool) -> Receipt:
    name, found = receipt.session_name, running.look(receipt)
    in_grid = filter(None, (found.dashboard, *found.agents.values()))
    anchor = next((pane.id for pane in in_grid), None)

    def new_pane(cwd: str) -> str:
        nonlocal anchor
        if anchor:
            pane = grid.add_pane(anchor, cwd)
        elif found.panes:
            pane = anchor = layout.new_window(found.panes[0].id, "wave", cwd)
        else:
            pane = anchor = layout.new_session(
                name, cwd, size=DETACHED_SIZE, window="wave", environment=clean_environment()
            )
        panes.set_tags(pane, wave=name)
        return pane

    dashboard = found.dashboard.id if found.dashboard else None
    if needs_dashboard:
        dashboard = new_pane(receipt.repo_path)
    placed: dict[str, str | None] = {}
    for member in receipt.worktrees:
        old = found.agents.get(member.agent_id)
        placed[member.agent_id] = old.id if old else None
        # The shell that an agent left may be running something of the user's. That pane stays.
        if member.agent_id in starting and (not old or not is_at_prompt(old)):
            placed[member.agent_id] = new_pane(member.worktree_path)
            if old:
                panes.set_tags(old.id, agent="", session="", launch="", phase="")

    def note(saved: Receipt) -> Receipt:
        members = tuple(one._replace(pane=placed.get(one.agent_id)) for one in saved.worktrees)
        launched_at = time.time() if starting else saved.launched_at
        return saved._replace(worktrees=members, dashboard_pane=dashboard, launched_at=launched_at)

    return waves.update(name, note)


def _labels(receipt: Receipt) -> dict[str, str]:
    """The grid's panes in order, each with its label."""
    alive = {pane.id for pane in running.look(receipt).panes}
    labelled = [(receipt.dashboard_pane, "dashboard")]
    labelled += [(member.pane, member.branch) for member in receipt.worktrees]
    return {pane: label for pane, label in labelled if pane and pane in alive}


def _grid_panes(receipt: Receipt) -> list[str]:
    return list(_labels(receipt))


def arrange(context: Context, receipt: Receipt) -> None:
    if labels := _labels(receipt):
        grid.decorate(labels, context.config)
        grid.tile(list(labels), receipt.dashboard_pane)


def fit(receipt: Receipt, size: os.terminal_size) -> None:
    """Lay the grid out for a terminal that is about to attach. tmux's own scaling is uneven."""
    found = running.look(receipt)
    if (order := _grid_panes(receipt)) and not found.panes[0].clients:
        grid.fit(order[0], size.columns, size.lines)
        grid.tile(order, receipt.dashboard_pane)


def end_agents(receipt: Receipt, found: Running) -> None:
    """Close the panes of `found.agents`, and end what those agents started."""
    by_hand = running.restarted(receipt, found)

    def end(name: str) -> None:
        # This command may itself be running in one of the panes.
        close_pane(found.agents[name].id, spare=os.getpid(), agent=by_hand.get(name))

    # Each agent takes seconds to leave.
    with ThreadPoolExecutor(max(1, len(found.agents))) as pool:
        list(pool.map(end, found.agents))


def close(receipt: Receipt) -> None:
    """End the wave's tmux session and what its agents started. Returns when all has ended."""
    found = running.look(receipt)
    if not any(pane.tags["wave"] == receipt.session_name for pane in found.panes):
        return
    end_agents(receipt, found)
    if found.broker:
        hosting.stop(found.broker)
    # It fails if those panes were the last.
    with contextlib.suppress(TmuxError):
        server.run("kill-session", "-t", found.panes[0].session_id)
    server.announce_change()
    if running.look(receipt).panes:
        raise OrbitError(f"the tmux session {receipt.session_name} is still there; try again")
