"""The steps of `orbit wave start`."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Literal

from orbit import paths
from orbit.cli.wave import asking, choosing, session
from orbit.cli.wave.arguments import listed
from orbit.errors import OrbitError, UsageError
from orbit.git import branches
from orbit.records import waves
from orbit.records.waves import Receipt
from orbit.text import plural
from orbit.wave.kit import texts
from orbit.wave.launch import opening, plan, running
from orbit.wave.launch.context import Context, locked
from orbit.wave.loop.drive import Summary, drive


def start(arguments: Namespace) -> int:
    if arguments.unattended and arguments.supervisor is False:
        raise UsageError("--unattended needs an orchestrator; drop --no-supervisor")
    # So that a launch that is told to end is undone, as one that fails is.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    context = session.open_context(offer_trust=not (arguments.dry_run or arguments.unattended))
    if arguments.unattended and not context.config.broker.enabled:
        raise OrbitError("--unattended needs the broker; set `enabled = true` under [broker]")
    with locked(context.repo.common_dir, context.warn):
        place = waves.find()
        receipt = _again(context, place.receipt, arguments) if place else _fresh(context, arguments)
    if arguments.dry_run:
        return 0
    if receipt.mode == "supervisor":
        top = paths.tilde(receipt.repo_path)
        asking.say(f"To lead it, start your own agent in {top} and have it read:")
        asking.say(f"  {top}/{name}" for name in (texts.BRIEF, texts.SKILL))
    if arguments.unattended:
        summary = drive(receipt, context.config, context.orbit, asking.say)
        asking.say(_summary_lines(summary))
        return 0 if summary.outcome == "completed" else 1
    if asking.has_terminal() and not arguments.detach:
        session.attach(receipt)
    else:
        asking.say("Attach with: orbit wave attach")
    return 0


def _fresh(context: Context, arguments: Namespace) -> Receipt:
    may_ask = asking.has_terminal() and not arguments.unattended
    named = choosing.named_agents(context, arguments)
    wanted = named or choosing.pick_branches(context, arguments)
    wanted = choosing.with_clis(context, wanted, may_ask and (not named or bool(named[0].spec)))
    members = plan.members(context, wanted, ())
    mode = _mode(context, arguments, may_ask and not (arguments.detach or arguments.dry_run))
    target = branches.default(context.repo.top)
    bases = {member.base_branch for member in members} - {None, target}
    if mode == "supervisor" and bases:
        context.warn(f"new branches start from {bases.pop()}, but will be merged into {target}")
    if arguments.dry_run:
        receipt = opening.draft(context, members, mode)
        asking.say(_plan_lines(receipt, "Would start"))
        return receipt
    if asking.has_terminal():
        asking.say(f"Starting {plural(len(members), 'agent')}…")
    receipt = opening.create(context, members, mode, arguments.rebase)
    asking.say(_plan_lines(receipt, "Started"))
    return receipt


def _mode(context: Context, arguments: Namespace, may_ask: bool) -> Literal["bare", "supervisor"]:
    if arguments.unattended or arguments.supervisor is not None:
        supervised = arguments.unattended or arguments.supervisor
    elif "supervisor" in context.loaded.tables:
        supervised = context.config.supervisor.enabled
    else:
        supervised = may_ask and asking.confirm("Will your own agent session orchestrate the wave?")
    return "supervisor" if supervised else "bare"


def _again(context: Context, receipt: Receipt, arguments: Namespace) -> Receipt:
    name = receipt.session_name
    _check_same_wave(context, receipt, arguments)
    state = running.state(receipt, running.look(receipt))
    if arguments.dry_run:
        asking.say(_plan_lines(receipt, f"Would carry on with the {state} wave"))
    elif not opening.is_whole(receipt):
        receipt = opening.revive(context, receipt)
        asking.say(_plan_lines(receipt, "Repaired" if state == "active" else "Resumed"))
    elif not arguments.unattended and (arguments.detach or not asking.has_terminal()):
        raise OrbitError(f"{name} is already running; run `orbit wave attach` in a terminal")
    return receipt


def _check_same_wave(context: Context, receipt: Receipt, arguments: Namespace) -> None:
    """Flags that ask for another wave must not be passed over in silence."""
    name = receipt.session_name
    supervised = arguments.unattended or arguments.supervisor
    if supervised is not None and supervised != (receipt.mode == "supervisor"):
        raise OrbitError(f"{name} is a {receipt.mode} wave; purge it to start one of another kind")
    # The specs with work left change as a wave goes on, so they are not read again.
    if arguments.from_all_specs or arguments.specs is not None:
        for spec in listed(arguments.specs or ""):
            if not any(f"{one.spec_id}-".startswith(f"{spec}-") for one in receipt.worktrees):
                raise OrbitError(f"{name} exists, without {spec}; use `orbit wave add --from-spec`")
        return
    for wanted in choosing.named_agents(context, arguments):
        member = receipt.member(wanted.branch)
        if not member:
            raise OrbitError(f"{name} exists, without {wanted.branch}; use `orbit wave add`")
        if wanted.cli not in ("", member.cli):
            context.warn(f"{member.branch} stays with {member.cli}; remove and add it to change")


def _plan_lines(receipt: Receipt, verb: str) -> Iterator[str]:
    agents = plural(len(receipt.worktrees), "agent")
    broker = "" if receipt.broker_port else ", no broker"
    yield f"{verb} {receipt.session_name}: {agents}, {receipt.mode}{broker}"
    rows = ([one.branch, one.cli, paths.tilde(one.worktree_path)] for one in receipt.worktrees)
    yield from asking.columns(rows)


def _summary_lines(summary: Summary) -> Iterator[str]:
    yield f"Outcome: {summary.outcome}"
    yield from asking.columns(summary.agents)
    yield f"Escalations: {len(summary.escalations)}"
    yield from (f"  {escalation}" for escalation in summary.escalations)
    yield from (f"Log: {path}" for path in summary.logs)
