"""Bring back the sessions that were live when the machine or the tmux server went down."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from orbit.actions.kill import close_pane
from orbit.actions.ready import Exited, wait_ready
from orbit.actions.resume import resume
from orbit.agents import AGENTS
from orbit.agents.contract.launch import launcher
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.records import launches
from orbit.records.launches import Launch
from orbit.sessions.occupancy import has_resumed, note_resumed
from orbit.tmux import server


class Interrupted(NamedTuple):
    session: Session
    launch: Launch


class Restored(NamedTuple):
    # Its row once it is ready, or the old one if there is a problem.
    session: Session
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
    """Start each one, with no prompt, and wait until all are ready.

    One that fails holds up no other, and stays on offer.
    """
    server.require()
    results, starting = [], []
    for each in lost:
        session, launch = each
        try:
            # `resume` finds its arguments by the session's id.
            launches.save(launch)
            moved = (
                launch.cwd if not os.path.isdir(session.cwd) and os.path.isdir(launch.cwd) else None
            )
            was_resumed = has_resumed(launch.id, session.id)
            starting.append((each, was_resumed, resume(session, config, cwd=moved, size=size)))
        except OrbitError as error:
            results.append(Restored(session, str(error)))
    results += [_see_through(*each, config) for each in starting]
    # A session that never had a prompt has nothing to come back to.
    failed = {each.session.id for each in results if each.problem}
    forget(o for o in orphaned_launches() if o.session not in failed and "wave" not in o.tags)
    return results


def _see_through(lost: Interrupted, was_resumed: bool, pane: str, config: Config) -> Restored:
    try:
        try:
            return Restored(wait_ready(pane, config) or lost.session)
        except Exited:
            # Starting it replaced the old record. The bare shell would pass for the session.
            launches.save(lost.launch)
            if was_resumed:
                note_resumed(lost.launch.id, lost.session.id)
            close_pane(pane)
            raise
    except OrbitError as error:
        return Restored(lost.session, str(error))


def forget(orphans: Iterable[Launch]) -> None:
    """Stop offering them. Their transcripts stay, so each can still be resumed."""
    for launch in orphans:
        launches.forget(launch.id)
