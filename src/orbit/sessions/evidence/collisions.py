"""Warn when two live sessions have edited one file, in one checkout or in sibling worktrees."""

import os
from typing import NamedTuple

from orbit import paths
from orbit.config.settings import Config
from orbit.model import Session, State
from orbit.sessions.evidence import Evidence, Look
from orbit.text import one_line

NAMED_FILES = 3

# A repository's common git folder and a path within it; outside any, nothing and the real path.
File = tuple[str, str]


class Edit(NamedTuple):
    checkout: str
    at: str


class Source(Evidence):
    def __init__(self, config: Config, streaming: bool) -> None:
        super().__init__(config, streaming)
        # Each live session's edits, and the state of its transcript that they were read from.
        self._known: dict[str, tuple[object, dict[File, Edit]]] = {}

    def amend(self, look: Look) -> None:
        live = [
            row
            for row in look.rows.values()
            if row.status.running and row.path and row.status.state is not State.SHELL
        ]
        if len(live) < 2:
            return
        self._known = {row.id: self._edits(look, row) for row in live}
        editors: dict[File, list[tuple[Session, Edit]]] = {}
        for row in live:
            for file, edit in self._known[row.id][1].items():
                editors.setdefault(file, []).append((row, edit))
        shared: dict[tuple[str, str, str | None], list[str]] = {}
        for (_, name), edits in editors.items():
            for row, mine in edits:
                # A fork starts with a copy of its parent's edits, times included.
                for other, theirs in ((other, e) for other, e in edits if e.at != mine.at):
                    apart = theirs.checkout if theirs.checkout != mine.checkout else None
                    shared.setdefault((row.id, other.id, apart), []).append(name)
        for (mine_id, other_id, apart), names in shared.items():
            row, alert = look.rows[mine_id], _alert(names, look.rows[other_id], apart)
            look.rows[mine_id] = row._replace(alerts=(*row.alerts, alert))

    def _edits(self, look: Look, row: Session) -> tuple[object, dict[File, Edit]]:
        version = row.modified, row.tokens, row.messages
        if row.id in self._known and self._known[row.id][0] == version:
            return self._known[row.id]
        return version, _locate(look.details(row.id).edits, row.cwd)


def _locate(edits: tuple[tuple[str, str], ...], cwd: str) -> dict[File, Edit]:
    from functools import cache

    from orbit.git.layout import checkout_around

    located, around = {}, cache(checkout_around)
    for name, at in edits:
        if "\0" in name:
            continue
        path = os.path.realpath(os.path.join(cwd, name))
        if checkout := around(os.path.dirname(path)):
            located[checkout.common_dir, os.path.relpath(path, checkout.top)] = Edit(
                checkout.top, at
            )
        else:
            located["", paths.tilde(path)] = Edit("", at)
    return located


def _alert(names: list[str], other: Session, apart: str | None) -> str:
    files = ", ".join(sorted(names)[:NAMED_FILES])
    files += f" and {len(names) - NAMED_FILES} more" if len(names) > NAMED_FILES else ""
    place = f", in the worktree {paths.tilde(apart)}" if apart else ""
    editor = f"{other.agent} “{one_line(other.title, 40)}” ({other.id[:8]})"
    return one_line(f"{files}: also edited by {editor}{place}")
