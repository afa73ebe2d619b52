"""What orbit knows about a session.

Records are named tuples: dataclasses take longer to import than a warm listing takes to run.
Times are seconds since the epoch. None means unknown.
"""

from enum import StrEnum
from itertools import takewhile
from typing import Literal, NamedTuple


class State(StrEnum):
    NEEDS_ATTENTION = "needs attention"
    WORKING = "working"
    FINISHED = "finished"
    SHELL = "shell"
    IDLE = "idle"


# How a transcript stops. "open" is a turn with no recorded end.
Ending = Literal["none", "open", "finished", "interrupted", "failed"]
# Why a session needs attention.
Reason = Literal["permission", "question", "plan", "dialog", "error", "stopped"]


class Dispatch(NamedTuple):
    """A headless run, as its own event stream tells it."""

    status: str
    prompt: str
    activity: str = ""
    pending: str = ""
    error: str = ""


class Status(NamedTuple):
    """What a session is doing now, and where."""

    state: State = State.IDLE
    # The evidence for `state`, in words. A guess starts with "guess".
    source: str = "transcript"
    # When `state` began.
    since: float | None = None
    reason: Reason | None = None
    # The exact command, question or error.
    waiting_for: str | None = None
    where: Literal["orbit", "elsewhere"] | None = None
    # The process that has the session open.
    pid: int | None = None
    # Names what holds a session that no terminal owns, such as "shared server".
    background: str | None = None
    # Its pane on orbit's tmux server, such as "%3".
    pane: str | None = None
    # A terminal is attached to that pane.
    on_screen: bool = False
    # orbit has started it, and the agent is not ready yet.
    preparing: bool = False
    # It finished since the user last looked.
    unread: bool = False
    dispatch: Dispatch | None = None

    @property
    def running(self) -> bool:
        return self.where is not None

    @property
    def is_guess(self) -> bool:
        return self.source.startswith("guess")


DORMANT = Status()


class Session(NamedTuple):
    """One row. The fields up to `path` are the index's columns, in order."""

    agent: str
    id: str
    title: str = ""
    cwd: str = ""
    branch: str = ""
    model: str = ""
    # Prompts and replies.
    messages: int = 0
    tokens: int | None = None
    modified: float = 0.0
    last_prompt: str | None = None
    # The transcript. Empty until the first prompt makes one.
    path: str = ""
    status: Status = DORMANT
    # The wave that it works in.
    wave: str | None = None
    # The `[hosts]` entry that it runs on; None on this machine.
    host: str | None = None
    pinned: bool = False
    hidden: bool = False
    # Things the user should know that are not its state, such as a file edited by two sessions.
    alerts: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """Unique among all rows."""
        return f"{self.host}:{self.id}" if self.host else self.id


class Snapshot(NamedTuple):
    """Every session at one moment: blocked first, then live, then newest."""

    sessions: tuple[Session, ...] = ()
    warnings: tuple[str, ...] = ()
    # The share of the backlog that is read, while a large one is being indexed.
    progress: float | None = None

    @property
    def active(self) -> list[Session]:
        """Those that are not idle, found without going through all of history."""
        return list(takewhile(lambda row: row.status.state is not State.IDLE, self.sessions))
