"""A wave's receipt: what it is made of, and how to reach its broker.

Each wave has one folder in orbit's state, with the receipt, the journal and the broker's log.
Every `broker.sh` call imports this module, so it starts no process and imports little.
"""

import os
from collections.abc import Callable
from typing import Literal, NamedTuple

from orbit import paths
from orbit.errors import OrbitError
from orbit.files import names_in
from orbit.git.layout import checkout_around
from orbit.records import documents

VERSION = 1
SUPERVISOR = "supervisor"


class Member(NamedTuple):
    """One agent of a wave."""

    agent_id: str
    branch: str
    # Canonical.
    worktree_path: str
    cli: str
    # Only a branch or a worktree that orbit made may be deleted.
    branch_created: bool = False
    base_branch: str | None = None
    # Its pane on orbit's tmux server. Ids are reused after the server restarts.
    pane: str | None = None
    # Its conversation: the id of its row in orbit.
    cli_session_id: str | None = None
    spec_id: str | None = None
    # What it was asked to do: its spec, or the words given on the command line.
    task: str = ""
    owned_files: tuple[str, ...] = ()
    # It has yet to be told of its task, as it was added while the wave was paused.
    pending_boot_prompt: str | None = None


class Receipt(NamedTuple):
    # Also the name of its tmux session.
    session_name: str
    # The main working tree, canonical.
    repo_path: str
    # The folder that all the repository's working trees share.
    git_dir: str
    project_name: str
    # RFC 3339. Tells this wave from an earlier one in the same repository.
    created_at: str
    status: Literal["active", "paused", "stopped"] = "active"
    mode: Literal["bare", "supervisor"] = "bare"
    worktrees: tuple[Member, ...] = ()
    # The branch that finished work is merged into.
    default_branch: str = "main"
    dashboard_pane: str | None = None
    # When its panes were last started.
    launched_at: float = 0.0
    # 0: the wave has no broker.
    broker_port: int = 0
    broker_bind: str = "127.0.0.1"
    # The path prefix of every request.
    broker_secret: str = ""
    # Lets a request speak as the orchestrator. Handed out in the main working tree only.
    broker_authority: str = ""

    @property
    def broker_address(self) -> str | None:
        """The URL without its secret, for people and models to read."""
        host = f"[{self.broker_bind}]" if ":" in self.broker_bind else self.broker_bind
        return f"http://{host}:{self.broker_port}" if self.broker_port else None

    @property
    def broker_url(self) -> str | None:
        return self.broker_address and f"{self.broker_address}/{self.broker_secret}"

    @property
    def folder(self) -> str:
        return folder(self.session_name)

    @property
    def journal_path(self) -> str:
        return os.path.join(self.folder, "journal.db")

    @property
    def broker_log_path(self) -> str:
        return os.path.join(self.folder, "broker.log")

    def member(self, name: str) -> Member | None:
        """The agent with this branch or id."""
        return next((one for one in self.worktrees if name in (one.branch, one.agent_id)), None)

    def with_member(self, member: Member) -> "Receipt":
        """With `member` in the place of the agent that has its id, or else last."""
        members = {one.agent_id: one for one in (*self.worktrees, member)}
        return self._replace(worktrees=tuple(members.values()))


class Place(NamedTuple):
    """A wave, seen from one directory."""

    receipt: Receipt
    # Whose worktree the directory is in: an agent's id, or SUPERVISOR in the main working tree.
    # None in a worktree that is not the wave's.
    identity: str | None


def folder(name: str = "") -> str:
    return paths.state("waves", name)


def receipt_path(name: str) -> str:
    return os.path.join(folder(name), "receipt.json")


def _decode(document: documents.Document, path: str) -> Receipt:
    try:
        members = tuple(
            Member(**{**one, "owned_files": tuple(one["owned_files"])})
            for one in document["worktrees"]
        )
        return Receipt(**{**document, "worktrees": members})
    except (KeyError, TypeError):
        raise OrbitError(f"{path} is damaged; repair it or move it away") from None


def _encode(receipt: Receipt) -> documents.Document:
    return {**receipt._asdict(), "worktrees": [one._asdict() for one in receipt.worktrees]}


def load(name: str) -> Receipt | None:
    document = documents.read(receipt_path(name), VERSION)
    return _decode(document, receipt_path(name)) if document else None


def save(receipt: Receipt) -> None:
    with documents.editing(receipt_path(receipt.session_name), VERSION) as document:
        document.update(_encode(receipt))


def update(name: str, change: Callable[[Receipt], Receipt]) -> Receipt:
    """Change a receipt without undoing what another process wrote meanwhile."""
    path = receipt_path(name)
    if not os.path.exists(path):
        raise OrbitError(f"the wave {name} is gone")
    with documents.editing(path, VERSION) as document:
        receipt = change(_decode(document, path))
        document.update(_encode(receipt))
    return receipt


def update_member(name: str, agent_id: str, change: Callable[[Member], Member]) -> Receipt:
    def apply(receipt: Receipt) -> Receipt:
        member = receipt.member(agent_id)
        return receipt.with_member(change(member)) if member else receipt

    return update(name, apply)


def load_all() -> tuple[list[Receipt], list[str]]:
    """Every wave, and a warning for each receipt that cannot be read."""
    receipts, warnings = [], []
    for name in sorted(names_in(folder())):
        try:
            if receipt := load(name):
                receipts.append(receipt)
        except OrbitError as error:
            warnings.append(str(error))
    return receipts, warnings


def session_name(repo_path: str) -> str:
    """The name that a repository's wave has, unless another repository has taken it."""
    project = os.path.basename(repo_path)
    kept = "".join(c if c.isascii() and (c.isalnum() or c in "_-") else " " for c in project)
    while "  " in kept:
        kept = kept.replace("  ", " ")
    return f"paw-{kept.replace(' ', '-')}"


def find(directory: str = ".") -> Place | None:
    """The wave of the repository that holds `directory`."""
    checkout = checkout_around(directory)
    if not checkout:
        return None
    # The likely name is read first, and strictly: its damage must not pass for "no wave".
    receipt = load(session_name(os.path.dirname(checkout.common_dir)))
    if not receipt or receipt.git_dir != checkout.common_dir:
        receipt = next((one for one in load_all()[0] if one.git_dir == checkout.common_dir), None)
    if not receipt:
        return None
    owners = {one.worktree_path: one.agent_id for one in receipt.worktrees}
    return Place(receipt, {**owners, receipt.repo_path: SUPERVISOR}.get(checkout.top))


def require(directory: str = ".") -> Place:
    if place := find(directory):
        return place
    raise OrbitError("there is no wave here; start one in a repository with `orbit wave start`")
