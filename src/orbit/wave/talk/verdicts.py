"""What the orchestrator tells the wave."""

import os
import time
from collections.abc import Sequence

from orbit import processes
from orbit.agents import AGENTS
from orbit.config.tables import suggestion
from orbit.errors import OrbitError
from orbit.git import branches
from orbit.records.rosters import Json
from orbit.wave.broker import fields, messages
from orbit.wave.broker.publish import open_journal
from orbit.wave.talk.caller import Caller


def known_agent(caller: Caller, named: str) -> str:
    """A reply to a misspelt id would be accepted, and nobody would ever read it."""
    if member := caller.receipt.member(named):
        return member.agent_id
    with open_journal(caller.receipt) as journal:
        known = sorted(journal.read().agents)
    if (name := fields.inbox_name(named)) not in known:
        hint = suggestion(name, known) or f"; its agents are {', '.join(known) or 'none'}"
        raise OrbitError(f"this wave has no agent {named!r}{hint}")
    return name


def _calling_cli() -> str | None:
    """The agent CLI that this process runs under."""
    above = filter(None, map(processes.find, processes.lineage(os.getpid())))
    return next((name for one in above for name in AGENTS if one.name.startswith(name)), None)


def status(
    caller: Caller,
    message: str,
    phase: str | None = None,
    cli: str | None = None,
    detail: Json | None = None,
) -> None:
    with open_journal(caller.receipt) as journal:
        cli = cli or journal.read().rules.supervisor_cli or _calling_cli()
    caller.send(messages.status(caller.name, message=message, phase=phase, cli=cli, detail=detail))


def answer(caller: Caller, agent: str, text: str, about: str | None = None) -> None:
    caller.send(messages.answer(known_agent(caller, agent), text, about))


def verify(caller: Caller, agent: str, message: str | None) -> None:
    caller.send(messages.verified(known_agent(caller, agent), message))


def correct(caller: Caller, agent: str, errors: Sequence[str], gate: str | None) -> None:
    # Behind the gate's tag, a blank or a placeholder would pass for an error.
    checked = [fields.prose("errors", error) for error in errors]
    caller.send(messages.feedback(known_agent(caller, agent), checked, gate))


def accept_conflict(caller: Caller, agents: Sequence[str], path: str, note: str | None) -> None:
    pair = [known_agent(caller, name) for name in agents]
    errors = [f"{messages.ACK_TAG} {' '.join(pair)} {fields.text('file', path)}"]
    caller.send(*(messages.feedback(name, errors + ([note] if note else [])) for name in pair))


def announce_merge(caller: Caller, branch: str, summary: str | None) -> str | None:
    """Returns a warning if git does not show the merge, as after a squash or by mistake."""
    repo, member = caller.receipt.repo_path, caller.receipt.member(branch)
    branch = member.branch if member else branch
    base, sha = branches.current(repo), branches.commit_of(repo, "HEAD")
    if not (base and sha):
        raise OrbitError(f"{repo} is on no branch; check out the one that was merged into")
    caller.send(messages.advanced_main(branch, sha[:12], base, summary, time.time()))
    unmerged = branches.tip(repo, branch) and not branches.is_contained(repo, branch, base)
    return f"announced, but {base} does not contain the tip of {branch}" if unmerged else None
