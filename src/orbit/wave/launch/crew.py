"""Start a wave's agents in their panes, and see that each gets its first prompt."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from orbit.actions.ready import wait_ready, why_it_exited
from orbit.actions.send import send
from orbit.actions.start import start
from orbit.agents.contract.coordination import ToolServer
from orbit.errors import OrbitError
from orbit.model import Session, State
from orbit.records import waves
from orbit.records.waves import Member, Receipt
from orbit.sessions.monitor import take_snapshot
from orbit.sessions.pane_state import Phase
from orbit.tmux import panes
from orbit.wave.kit import texts
from orbit.wave.kit.files import wave_command
from orbit.wave.launch import clis, typing_in
from orbit.wave.launch.clis import Program
from orbit.wave.launch.context import Context

READY_SECONDS = 120
# The agents may use these unasked. None changes anything but the wave's own journal.
TOOLS = (
    *("publish_status", "publish_artifact", "publish_blocked", "publish_question"),
    *("publish_intent", "read_inbox", "wait_for_events", "get_intents", "get_intent"),
    *("get_conflicts", "get_session_status", "get_session_summary", "get_learnings"),
)
# Some CLIs start a tool server with little of their own environment. These lead it to the wave.
_PASSED_ON = ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "TMUX_TMPDIR", "PYTHONPATH")


def _program(context: Context, member: Member) -> Program:
    return clis.resolve(member.cli, context.loaded, context.orbit)


def _arguments(context: Context, receipt: Receipt, member: Member, program: Program) -> list[str]:
    arguments = clis.approval_arguments(program, context.config.supervisor.agent_approval)
    if program.coordinator and receipt.broker_port:
        python, *words = wave_command("mcp", "--repo", member.worktree_path)
        variables = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        server = ToolServer("orbit", python, tuple(words), variables, TOOLS)
        arguments += program.coordinator.tool_arguments(server)
    return arguments


def conversation_of(
    receipt: Receipt, member: Member, agent: str | None, rows: Sequence[Session]
) -> Session | None:
    """The conversation to resume: the one on record, or else the newest in the worktree."""
    since = datetime.fromisoformat(receipt.created_at).timestamp()
    written = [row for row in rows if row.agent == agent and row.path and not row.host]
    recorded = next((row for row in written if row.id == member.cli_session_id), None)
    local = (row for row in written if row.cwd == member.worktree_path and row.modified >= since)
    return recorded or max(local, key=lambda row: row.modified, default=None)


def launch(
    context: Context, receipt: Receipt, members: Sequence[Member], resume: bool
) -> list[Member]:
    """Start agents in their panes, and return those started. A paused wave holds first prompts."""
    rows = take_snapshot(context.orbit).sessions if resume else ()
    launched = []
    for member in members:
        program = _program(context, member)
        earlier = conversation_of(receipt, member, program.agent, rows)
        if earlier and earlier.status.running and earlier.status.state is not State.SHELL:
            remedy = f"close it there, then run `orbit wave add {member.branch}`"
            context.warn(f"{member.branch}: its session is open elsewhere; {remedy}")
            continue
        prompt = None if earlier else texts.boot_prompt(receipt, member, bool(program.coordinator))
        at_once = program.agent and receipt.status != "paused"
        started = start(
            program.agent,
            member.worktree_path,
            context.orbit,
            prompt=prompt if at_once else None,
            args=_arguments(context, receipt, member, program),
            env={"GIT_PAW_BROKER_URL": receipt.broker_url} if receipt.broker_url else {},
            resume=earlier.id if earlier else None,
            command=program.command,
            pane=member.pane,
            tags={"wave": receipt.session_name},
        )
        _note(receipt, member, started.session_id, None if at_once else prompt)
        launched.append(member)
    return launched


def _note(receipt: Receipt, member: Member, session_id: str | None, held: str | None) -> None:
    waves.update_member(
        receipt.session_name,
        member.agent_id,
        lambda one: one._replace(cli_session_id=session_id, pending_boot_prompt=held),
    )


def settle(context: Context, receipt: Receipt, members: Sequence[Member]) -> None:
    """Wait until each agent is up, and give it the prompt that it is owed. Raises if one failed."""
    with ThreadPoolExecutor(max(1, len(members))) as pool:
        # Waiting for an agent of orbit's takes a monitor, so those are seen to one by one.
        typed = [one for one in members if not _program(context, one).agent]
        typing = pool.map(lambda one: _settle(context, receipt, one), typed)
        failures = [_settle(context, receipt, one) for one in members if one not in typed]
        failures += typing
    if any(failures):
        raise OrbitError("; ".join(filter(None, failures)))


def _settle(context: Context, receipt: Receipt, member: Member) -> str | None:
    """Returns why the agent failed to start, if it did."""
    assert member.pane
    program = _program(context, member)
    held = None if receipt.status == "paused" else member.pending_boot_prompt
    try:
        if program.agent:
            _settle_known(context, receipt, member, held)
        elif held:
            typing_in.wait_until_still(member.pane)
            # There is no telling whether it arrived, so it is never typed twice.
            _note(receipt, member, None, None)
            typing_in.deliver(member.pane, held, program.settings.submit_delay_ms / 1000)
    except OrbitError as error:
        pane = panes.find_pane(member.pane)
        phase = Phase.parse(pane.tags["phase"] if pane else "")
        if phase.name == "exit" and phase.number:
            cause = why_it_exited(member.pane, program.agent or "", int(phase.number))
            return f"{member.branch}: {cause}"
        context.warn(f"{member.branch}: {error}")
    return None


def _settle_known(context: Context, receipt: Receipt, member: Member, held: str | None) -> None:
    assert member.pane
    row = wait_ready(member.pane, context.orbit, READY_SECONDS)
    assert row
    if row.status.reason == "dialog":
        then = "; then run `orbit wave start` to send its first prompt" if held else ""
        raise OrbitError(f"{member.cli} waits for your answer to: {row.status.waiting_for}{then}")
    _note(receipt, member, row.id, member.pending_boot_prompt)
    if held:
        send(row, held, context.orbit)
        _note(receipt, member, row.id, None)
