"""Apply the user's pins, names and hiding, and keep what orbit stores in step with the stores."""

import os
import sqlite3

from orbit import paths
from orbit.agents import AGENTS
from orbit.agents.contract.store import is_gone, store
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.records import kept, marks
from orbit.sessions.evidence import Evidence, Look


class Source(Evidence):
    def amend(self, look: Look) -> None:
        look.watch.add(marks.path())
        # Only a finished sweep tells a deleted session from one that is not indexed yet.
        swept = bool(look.catalogue.walk.watched) and look.catalogue.progress() is None
        for session_id, mark in marks.load().items():
            if row := look.rows.get(session_id):
                if mark.pinned:
                    row = _keep(look, row, mark.store)
                look.rows[session_id] = row._replace(
                    title=mark.title or row.title, pinned=mark.pinned, hidden=mark.hidden
                )
            elif swept and not mark.pinned and _is_deleted(look, mark.store, mark.transcript):
                marks.change(session_id, mark, hidden=False, title="")
        if swept and os.path.isdir(paths.state("summaries")):
            _forget_summaries(look)


def own_files(db: sqlite3.Connection, session: Session) -> list[str]:
    """A session's transcripts and side files, but none that holds other sessions too."""
    query = (
        "SELECT path FROM parts JOIN files USING (path)"
        " WHERE session = ?1 AND (offset > 0 OR instr(path, ?1) OR path = ?2)"
    )
    files = [path for (path,) in db.execute(query, (session.id, session.path))]
    # A store may name files without which a transcript cannot be read.
    companions = getattr(store(session.agent), "companions", None)
    return files + (companions(session.path) if companions else [])


def _keep(look: Look, session: Session, root: str) -> Session:
    """Returns its row, which counts the history that only orbit has."""
    catalogue = look.catalogue
    try:
        if kept.refresh(session.id, root, own_files(catalogue.db, session)):
            catalogue.update_session(session.agent, session.id, kept.earlier(session.id))
            if whole := catalogue.row(session.id):
                return session._replace(
                    title=whole.title, messages=whole.messages, tokens=whole.tokens, path=whole.path
                )
    except OrbitError as error:
        look.warnings.append(str(error))
    return session


def _is_deleted(look: Look, root: str, transcript: str) -> bool:
    """A store that is missing, unreadable or not the one in use says nothing about a session."""
    agent = next((name for name in AGENTS if store(name).root() == root), None)
    if agent is None or look.catalogue.walk.problems or not os.path.exists(root):
        return False
    return is_gone(agent, transcript)


def _forget_summaries(look: Look) -> None:
    from orbit.records import summaries

    for session_id in summaries.summarised() - look.rows.keys():
        try:
            summary = summaries.load(session_id)
        except OrbitError:
            continue
        gone = summary and _is_deleted(look, summary.store, summary.transcript)
        if gone and not kept.names(session_id):
            summaries.delete(session_id)
