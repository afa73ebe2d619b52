"""Pause a wave, stop it, or take it or one of its agents away. The caller holds the lock."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterable, Sequence

from orbit.errors import OrbitError
from orbit.git import removal
from orbit.model import State
from orbit.records import waves
from orbit.records.waves import Member, Receipt
from orbit.tmux import server
from orbit.tmux.panes import Pane
from orbit.tmux.server import TmuxError
from orbit.wave.broker import truth
from orbit.wave.kit import files
from orbit.wave.launch import hosting, running, stage, workspaces
from orbit.wave.launch.context import Context
from orbit.wave.launch.workspaces import Survey


def pause(receipt: Receipt) -> None:
    found = running.look(receipt)
    waves.update(receipt.session_name, lambda saved: saved._replace(status="paused"))
    if found.broker:
        hosting.stop(found.broker)
    # It fails when no terminal is attached, or the host's pane was the last.
    with contextlib.suppress(TmuxError):
        server.run("detach-client", "-s", found.panes[0].session_id)


def stop(context: Context, receipt: Receipt) -> None:
    """End every pane, having noted which conversation each holds now."""
    sessions = truth.sessions(receipt, context.orbit)
    held = {name: row.id for name, row in sessions.items() if row.path}

    def mark(saved: Receipt) -> Receipt:
        members = tuple(
            one._replace(pane=None, cli_session_id=held.get(one.agent_id, one.cli_session_id))
            for one in saved.worktrees
        )
        return saved._replace(status="stopped", worktrees=members, dashboard_pane=None)

    waves.update(receipt.session_name, mark)
    stage.close(receipt)


def _without(name: str, member: Member) -> Receipt:
    def drop(saved: Receipt) -> Receipt:
        kept = tuple(one for one in saved.worktrees if one.agent_id != member.agent_id)
        return saved._replace(worktrees=kept)

    return waves.update(name, drop)


def end_agent(receipt: Receipt, member: Member) -> None:
    """Close its pane, and end what it started: nothing may write to its worktree afterwards."""
    stage.end_agents(receipt, running.look(receipt._replace(worktrees=(member,))))


def dismiss(context: Context, receipt: Receipt, member: Member) -> None:
    """Take an agent out of the wave. Its worktree is the caller's to deal with."""
    end_agent(receipt, member)
    stage.publish(context, _without(receipt.session_name, member))


def _refuse_if_in_use(
    context: Context, receipt: Receipt, members: Sequence[Member], closing: Iterable[Pane]
) -> None:
    """No worktree goes from under a session that outlasts the panes that are `closing`."""
    panes = {pane.id for pane in closing}
    paths = (member.worktree_path for member in members)
    tops = [
        os.path.realpath(path) for path in paths if removal.would_delete(receipt.repo_path, path)
    ]
    with truth.open_monitor(context.orbit) as monitor:
        rows = monitor.snapshot().sessions
    users = [
        f"{row.agent} session {row.id} is running in {top}"
        for row in rows
        if row.status.running and row.status.state is not State.SHELL
        if row.cwd and row.status.pane not in panes
        for top in tops
        if f"{os.path.realpath(row.cwd)}/".startswith(f"{top}/")
    ]
    if users:
        raise OrbitError(f"{'; '.join(users)}. Nothing was changed: `orbit kill ID` ends a session")


def remove(
    context: Context, receipt: Receipt, member: Member, keep_worktree: bool, agreed: Survey | None
) -> list[str]:
    """Returns what to tell the user. If the worktree cannot be removed, the wave still has it."""
    if not keep_worktree:
        own = running.look(receipt).agents.get(member.agent_id)
        _refuse_if_in_use(context, receipt, [member], [own] if own else [])
    end_agent(receipt, member)
    if keep_worktree:
        workspaces.release(receipt, member)
        notes = [f"Kept the worktree {member.worktree_path}"]
    else:
        notes = workspaces.tear_down(receipt, member, agreed)
    dismiss(context, receipt, member)
    return notes


def purge(
    context: Context, receipt: Receipt, agreed: Sequence[Survey], tell: Callable[[str], None]
) -> bool:
    """Says whether all is gone. What is not stays in the wave."""
    _refuse_if_in_use(context, receipt, receipt.worktrees, running.look(receipt).panes)
    stop(context, receipt)
    seen = {survey.member.agent_id: survey for survey in agreed}
    complete = True
    for member in receipt.worktrees:
        try:
            # Told at once: an interruption must not lose where the work went.
            for line in workspaces.tear_down(receipt, member, seen.get(member.agent_id)):
                tell(f"{member.branch}: {line}")
            _without(receipt.session_name, member)
        except OrbitError as error:
            tell(f"{member.branch}: {error}")
            complete = False
    if complete:
        forget(receipt)
    return complete


def forget_orphans() -> list[str]:
    """Forget the waves whose repository is gone and that are not running. Returns their names."""
    gone = (one for one in waves.load_all()[0] if not os.path.isdir(one.git_dir))
    orphans = [receipt for receipt in gone if not running.look(receipt).panes]
    for receipt in orphans:
        forget(receipt)
    return [receipt.session_name for receipt in orphans]


def forget(receipt: Receipt) -> None:
    """Delete orbit's own records of a wave."""
    if os.path.isdir(receipt.git_dir):
        files.clear_root(receipt)
    shutil.rmtree(receipt.folder, ignore_errors=True)
