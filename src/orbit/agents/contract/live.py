"""`live.py`: which of an agent's sessions are open now, in any terminal."""

from typing import Literal, NamedTuple, Protocol, cast

from orbit.agents import capability
from orbit.model import Reason

Activity = Literal["starting", "working", "blocked", "failed", "resting"]


class Signal(NamedTuple):
    """An open session, and what its agent publishes about it."""

    id: str
    pid: int
    # When this process opened it. Nothing older in the transcript is still going on.
    opened: float
    # The evidence, in words.
    source: str
    # None leaves it to the transcript.
    activity: Activity | None = None
    reason: Reason | None = None
    since: float | None = None
    # When this process was last given a prompt.
    prompted: float | None = None
    # The transcript does not record approvals, so a prompt has to be told from a slow tool.
    approvals_unseen: bool = False
    # For a session that has no transcript yet.
    cwd: str = ""
    title: str = ""
    background: str | None = None
    # Its files, whether or not they exist yet.
    files: tuple[str, ...] = ()


class Probe(Protocol):
    """Lives as long as the monitor, and may remember what it has read."""

    def look(self, watch: set[str]) -> list[Signal]:
        """The open sessions. Adds to `watch` the paths whose change calls for another look."""

    def stirred(self) -> bool:
        """Whether there is news that no path shows. Asked on every tick."""

    def close(self) -> None: ...


class FileProbe:
    """A base for probes that read nothing but files."""

    def stirred(self) -> bool:
        return False

    def close(self) -> None:
        pass


def new_probe(agent: str) -> Probe:
    return cast(Probe, capability(agent, "live").Probe())
