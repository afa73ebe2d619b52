"""Warn when two live sessions have edited one file, in one checkout or in sibling worktrees."""

import os
from functools import cache
from itertools import permutations
from typing import NamedTuple

from orbit import paths
from orbit.config.settings import Config
from orbit.model import Session, State
from orbit.sessions.evidence import Evidence, Look
from orbit.text import one_line, plural

NAMED_FILES = NAMED_SESSIONS = 3

# A repository's common git folder and a path within it; outside any, nothing and the real path.
File = tuple[str, str]
# Each file's name as the agent gave it, and when it was last edited.
Edits = tuple[tuple[str, str], ...]


class Edit(NamedTuple):
    checkout: str
    at: str


class Clash(NamedTuple):
    other: str
    # The other session's checkout, if it is not the same one.
    apart: str | None
    files: str


class Source(Evidence):
    def __init__(self, config: Config, streaming: bool) -> None:
        super().__init__(config, streaming)
        # By session: the state of its transcript, the edits that it held, and where those are.
        self._versions: dict[str, object] = {}
        self._edits: dict[str, Edits] = {}
        self._located: dict[str, dict[File, Edit]] = {}
        self._clashes: dict[str, list[Clash]] = {}

    def amend(self, look: Look) -> None:
        live = [
            row
            for row in look.active()
            if row.status.running and row.path and row.status.state is not State.SHELL
        ]
        if len(live) < 2:
            return
        self._catch_up(look, live)
        for session_id, clashes in self._clashes.items():
            alerts = [_alert(clash, look.rows[clash.other]) for clash in clashes[:NAMED_SESSIONS]]
            if more := len(clashes[NAMED_SESSIONS:]):
                alerts.append(f"its files were also edited by {plural(more, 'more session')}")
            row = look.rows[session_id]
            look.rows[session_id] = row._replace(alerts=(*row.alerts, *alerts))

    def _catch_up(self, look: Look, live: list[Session]) -> None:
        """Most looks find no new edit, and then cost nothing for the number of files."""
        versions: dict[str, object] = {r.id: (r.modified, r.tokens, r.messages) for r in live}
        edits = {
            each: self._edits[each]
            if self._versions.get(each) == version
            else look.details(each).edits
            for each, version in versions.items()
        }
        if edits != self._edits:
            self._located = {
                row.id: self._located[row.id]
                if self._edits.get(row.id) == edits[row.id]
                else _locate(edits[row.id], row.cwd)
                for row in live
            }
            self._clashes = find_clashes(self._located)
        self._versions, self._edits = versions, edits


def find_clashes(edits: dict[str, dict[File, Edit]]) -> dict[str, list[Clash]]:
    """By session, the others that have edited its files. Those in its own checkout come first."""
    clashes: dict[str, list[Clash]] = {}
    for (one, mine), (other, theirs) in permutations(edits.items(), 2):
        # A fork starts with a copy of its parent's edits, times included.
        shared = sorted(f for f in mine.keys() & theirs.keys() if mine[f].at != theirs[f].at)
        if shared:
            together = any(mine[file].checkout == theirs[file].checkout for file in shared)
            names = ", ".join(name for _, name in shared[:NAMED_FILES])
            names += f" and {more} more" if (more := len(shared[NAMED_FILES:])) else ""
            apart = None if together else theirs[shared[0]].checkout
            clashes.setdefault(one, []).append(Clash(other, apart, names))
    return {one: sorted(each, key=lambda c: bool(c.apart)) for one, each in clashes.items()}


def _locate(edits: Edits, cwd: str) -> dict[File, Edit]:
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


def _alert(clash: Clash, other: Session) -> str:
    place = f", in the worktree {paths.tilde(clash.apart)}" if clash.apart else ""
    editor = f"{other.agent} “{one_line(other.title, 40)}” ({other.id[:8]})"
    return one_line(f"{clash.files}: also edited by {editor}{place}")
