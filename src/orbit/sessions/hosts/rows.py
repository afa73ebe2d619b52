"""Read a host's JSON row, keeping only what is well formed and means something here.

Its pid, pane and transcript path are dropped: on this machine they would name other things.
"""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from orbit.agents import AGENTS
from orbit.model import DORMANT, Dispatch, Reason, Session, State, Status

# It goes back to the host as an argument, so it must not look like an option.
Id = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9][A-Za-z0-9_.-]{0,127}\Z")]
Count = Annotated[int, Meta(ge=0, le=10**15)]
Moment = Annotated[float, Meta(ge=0, le=10**11)]
LABEL_CHARS, TEXT_CHARS = 300, 2000


class _Dispatch(Struct):
    status: str
    prompt: str = ""
    activity: str = ""
    pending: str = ""
    error: str = ""


class Row(Struct, kw_only=True):
    agent: str
    id: Id
    state: State
    modified: Annotated[datetime, Meta(tz=True)]
    title: str = ""
    cwd: str = ""
    branch: str = ""
    model: str | None = None
    messages: Count = 0
    tokens: Count | None = None
    last_prompt: str | None = None
    waiting_for: str | None = None
    where: Literal["orbit", "elsewhere"] | None = None
    state_source: str = ""
    reason: Reason | None = None
    since: Moment | None = None
    preparing: bool = False
    wave: str | None = None
    pinned: bool = False
    hidden: bool = False
    alerts: tuple[str, ...] = ()
    dispatch: _Dispatch | None = None


def session_of(row: Row, host: str, skew: float = 0) -> Session | None:
    """None for an agent that this orbit does not know. `skew` is how far the host's clock lags."""
    if row.agent not in AGENTS:
        return None
    return Session(
        agent=row.agent,
        id=row.id,
        title=row.title[:LABEL_CHARS],
        cwd=row.cwd[:TEXT_CHARS].replace("\0", ""),
        branch=row.branch[:LABEL_CHARS],
        model=(row.model or "")[:LABEL_CHARS],
        messages=row.messages,
        tokens=row.tokens,
        modified=min(max(0, row.modified.timestamp() + skew), 10**11),
        last_prompt=row.last_prompt and row.last_prompt[:TEXT_CHARS],
        status=_status_of(row, skew),
        wave=row.wave and row.wave[:LABEL_CHARS],
        host=host,
        pinned=row.pinned,
        hidden=row.hidden,
        alerts=tuple(alert[:LABEL_CHARS] for alert in row.alerts[:5]),
    )


def _status_of(row: Row, skew: float) -> Status:
    run = row.dispatch
    if row.state is State.IDLE and not run:
        return DORMANT
    texts = (run.status, run.prompt, run.activity, run.pending, run.error) if run else ()
    return Status(
        state=row.state,
        source=row.state_source[:LABEL_CHARS],
        since=row.since and row.since + skew,
        reason=row.reason,
        waiting_for=row.waiting_for and row.waiting_for[: 10 * TEXT_CHARS],
        where=row.where,
        preparing=row.preparing,
        dispatch=Dispatch(*(text[:TEXT_CHARS] for text in texts)) if run else None,
    )
