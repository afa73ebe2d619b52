"""Bring back the sessions that were live when the machine or the tmux server went down."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from orbit.actions.resume import resume
from orbit.agents import AGENTS
from orbit.agents.contract.launch import launcher
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.records import launches
from orbit.records.launches import Launch
from orbit.tmux import server


class Interrupted(NamedTuple):
    session: Session
    launch: Launch


class Restored(NamedTuple):
    session: Session
    # One of these is set.
    pane: str | None = None
    problem: str | None = None


def orphaned_launches() -> list[Launch]:
    """Those whose server has gone, and that the user had not ended."""
    now = server.identity()
    return [
        _with_current_session(launch)
        for launch in launches.load_all()
        if launch.server not in ("", now)
        and launch.agent in AGENTS
        and not launches.has_ended(launch.id)
    ]


def _with_current_session(launch: Launch) -> Launch:
    """An agent can move on to another conversation while no orbit is running to see it."""
    sighting = launcher(launch.agent).sight("", launches.folder(launch.id), set())
    return (
        launch._replace(session=sighting.session_id) if sighting and sighting.session_id else launch
    )


def interrupted(orphans: Iterable[Launch], rows: Iterable[Session]) -> list[Interrupted]:
    """The sessions to restore. A wave brings back its own, with their grid and their broker."""
    wanted = {launch.session: launch for launch in orphans if "wave" not in launch.tags}
    return [
        Interrupted(row, wanted[row.id])
        for row in (rows if wanted else ())
        if row.id in wanted
        and row.path
        and not row.host
        and not (row.status.running or row.status.pid)
    ]


def restore(
    lost: Iterable[Interrupted], config: Config, size: tuple[int, int] | None = None
) -> list[Restored]:
    """Start each one, with no prompt. One that fails holds up no other, and stays on offer."""
    server.require()
    results = []
    for session, launch in lost:
        try:
            # `resume` finds its arguments by the session's id.
            launches.save(launch)
            moved = (
                launch.cwd if not os.path.isdir(session.cwd) and os.path.isdir(launch.cwd) else None
            )
            results.append(Restored(session, resume(session, config, cwd=moved, size=size)))
        except OrbitError as error:
            results.append(Restored(session, problem=str(error)))
    # A session that never had a prompt has nothing to come back to.
    failed = {each.session.id for each in results if each.problem}
    forget(o for o in orphaned_launches() if o.session not in failed and "wave" not in o.tags)
    return results


def forget(orphans: Iterable[Launch]) -> None:
    """Stop offering them. Their transcripts stay, so each can still be resumed."""
    for launch in orphans:
        launches.forget(launch.id)
