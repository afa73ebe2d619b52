"""Start a wave, bring one back, or add to one. The caller holds the repository's lock."""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Literal

from orbit.errors import OrbitError
from orbit.git import branches, removal
from orbit.records import waves
from orbit.records.waves import Member, Receipt
from orbit.text import rfc3339
from orbit.tmux import panes, server
from orbit.wave.kit import files
from orbit.wave.launch import clis, closing, crew, hosting, running, stage, workspaces
from orbit.wave.launch.context import Context, locked
from orbit.wave.launch.running import Running


def draft(
    context: Context, members: Sequence[Member], mode: Literal["bare", "supervisor"]
) -> Receipt:
    """The receipt that a new wave would have. Nothing is created."""
    repo = context.repo
    base, sessions = waves.session_name(repo.top), {one.session_name for one in panes.list_panes()}
    names = (f"{base}-{number}" if number > 1 else base for number in count(1))
    free = (name for name in names if not os.path.exists(waves.receipt_path(name)))
    receipt = Receipt(
        session_name=next(name for name in free if name not in sessions),
        repo_path=repo.top,
        git_dir=repo.common_dir,
        project_name=os.path.basename(repo.top),
        created_at=rfc3339(time.time()),
        mode=mode,
        worktrees=tuple(members),
        default_branch=branches.default(repo.top),
    )
    return hosting.with_address(receipt, context.config.broker)


def create(
    context: Context, members: Sequence[Member], mode: Literal["bare", "supervisor"], rebase: bool
) -> Receipt:
    server.require()
    # Two repositories of one name may be starting at once.
    with locked("names"):
        receipt = draft(context, members, mode)
        shutil.rmtree(receipt.folder, ignore_errors=True)
        # Saved first, so that even a crash from here on leaves nothing that `purge` cannot find.
        waves.save(receipt)
    try:
        with _undone_on_failure(context, receipt, members, rebase):
            try:
                return _run(context, receipt, members)
            except BaseException:
                stage.close(_saved(receipt.session_name))
                raise
    except BaseException:
        closing.forget(receipt)
        raise


def add(context: Context, receipt: Receipt, members: Sequence[Member], rebase: bool) -> Receipt:
    name = receipt.session_name
    with _undone_on_failure(context, receipt, members, rebase):
        grown = waves.update(name, lambda was: was._replace(worktrees=(*was.worktrees, *members)))
        try:
            return _run(context, grown, members)
        except BaseException:
            for member in members:
                closing.dismiss(context, _saved(name), member)
            raise


def revive(context: Context, receipt: Receipt) -> Receipt:
    """Carry on with a wave: after a pause, a stop or a crash, or with a part of it missing."""
    name, found = receipt.session_name, running.look(receipt)
    stopped = running.state(receipt, found) == "stopped"
    unstarted = receipt.worktrees if stopped else _never_started(receipt, found)
    files.hide(context.repo)
    for member in unstarted:
        clis.resolve(member.cli, context.loaded, context.orbit)
        workspaces.prepare(context, member)
    awake = waves.update(name, lambda saved: saved._replace(status="active"))
    try:
        built = stage.build(context, awake, {member.agent_id for member in unstarted})
    except BaseException:
        waves.update(name, lambda saved: saved._replace(status=receipt.status))
        if not found.panes:
            stage.close(_saved(name))
        raise
    # From here a failure is one agent's, and the others keep their conversations open.
    launched = crew.launch(context, built, _as_saved(name, unstarted), resume=True)
    crew.settle(context, built, _as_saved(name, [*launched, *_owed_a_prompt(receipt, found)]))
    return _saved(name)


def bring_back(context: Context, receipt: Receipt, member: Member) -> bool:
    """Restart one agent that has exited or been killed, in its conversation. Says if it runs."""
    if member.agent_id in running.alive(receipt, running.look(receipt)):
        raise OrbitError(f"{member.branch} already has an agent in {receipt.session_name}")
    clis.resolve(member.cli, context.loaded, context.orbit)
    workspaces.prepare(context, member)
    pane = running.look(_run(context, receipt, [member], resume=True)).agents.get(member.agent_id)
    return pane is not None and not running.has_exited(pane)


def is_whole(receipt: Receipt) -> bool:
    """Whether `revive` would have nothing to do."""
    found = running.look(receipt)
    return (
        running.state(receipt, found) == "active"
        and (not receipt.broker_port or hosting.answers(receipt))
        and (bool(found.dashboard) or not stage.wants_dashboard(receipt))
        and not _never_started(receipt, found)
        and not _owed_a_prompt(receipt, found)
    )


def _never_started(receipt: Receipt, found: Running) -> list[Member]:
    """The agents of a launch that was killed after it had made their panes."""
    return [
        member
        for member in receipt.worktrees
        if (pane := found.agents.get(member.agent_id)) and not pane.tags["phase"]
    ]


def _owed_a_prompt(receipt: Receipt, found: Running) -> list[Member]:
    alive = {name for name, pane in found.agents.items() if not running.has_exited(pane)}
    return [one for one in receipt.worktrees if one.pending_boot_prompt and one.agent_id in alive]


def _run(
    context: Context, receipt: Receipt, members: Sequence[Member], resume: bool = False
) -> Receipt:
    name = receipt.session_name
    built = stage.build(context, receipt, {member.agent_id for member in members})
    launched = crew.launch(context, built, _as_saved(name, members), resume)
    crew.settle(context, built, _as_saved(name, launched))
    return _saved(name)


def _saved(name: str) -> Receipt:
    if receipt := waves.load(name):
        return receipt
    raise OrbitError(f"the wave {name} is gone")


def _as_saved(name: str, members: Sequence[Member]) -> list[Member]:
    wanted = {member.agent_id for member in members}
    return [member for member in _saved(name).worktrees if member.agent_id in wanted]


@contextmanager
def _undone_on_failure(
    context: Context, receipt: Receipt, members: Sequence[Member], rebase: bool
) -> Iterator[None]:
    """Prepare the worktrees for the block. If either fails, what was made for them goes again."""
    made: list[Member] = []
    installed: dict[Member, workspaces.Survey] = {}
    try:
        files.hide(context.repo)
        for member in members:
            if workspaces.prepare(context, member):
                made.append(member)
        for member in members:
            if rebase and not member.branch_created:
                branches.rebase(member.worktree_path, receipt.default_branch)
        # What is ignored by now is the set-up command's, and not an agent's.
        installed = {one: workspaces.survey(receipt, one, keep_ignored=False) for one in made}
        yield
    except BaseException:
        for member in members:
            if member not in made:
                workspaces.release(receipt, member)
            elif member in installed:
                # An agent may have set to work before another failed.
                for line in workspaces.remove_worktree(receipt, member, installed[member]):
                    context.warn(line)
            else:
                removal.discard_unused(receipt.repo_path, member.worktree_path)
            if member.branch_created:
                branches.delete_if_unused(receipt.repo_path, member.branch)
                for line in workspaces.drop_branch(receipt, member):
                    context.warn(line)
        raise
