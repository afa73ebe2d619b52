"""Add the sessions of the machines under `[hosts]`."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from orbit.config.settings import Config
from orbit.model import Session, State, Status
from orbit.sessions.evidence import Evidence, Look

if TYPE_CHECKING:
    from orbit.sessions.hosts.link import Link

# A listing that is printed once waits this long for its hosts. A stream never waits.
LISTING_WAIT = 8.0


class Source(Evidence):
    def __init__(self, config: Config, streaming: bool) -> None:
        super().__init__(config, streaming)
        self._deadline = time.monotonic() + (0 if streaming else LISTING_WAIT)
        self._links: list[Link] = []
        self._shown: dict[str, object] = {}
        if not streaming:
            self._connect()

    def _connect(self) -> None:
        if self.config.hosts and not self._links:
            from orbit.sessions.hosts.link import Link

            self._links = [Link(name, host) for name, host in self.config.hosts.items()]

    def stirred(self) -> bool:
        # A stream connects only now, after its first snapshot, so the first frame is no later.
        self._connect()
        return any(link.view is not self._shown.get(link.name) for link in self._links)

    def amend(self, look: Look) -> None:
        for link in self._links:
            link.answered.wait(max(0, self._deadline - time.monotonic()))
            self._shown[link.name] = health, rows, problem = link.view
            if health == "connecting" and not self.streaming:
                health = "slow"
            if health in ("slow", "lost"):
                rows = _marked(rows, link.name, health)
                look.warnings.append(f"host {link.name} is {health}: {problem or 'no answer yet'}")
            elif problem:
                look.warnings.append(f"host {link.name}: {problem}")
            look.rows.update(rows)

    def close(self) -> None:
        for link in self._links:
            link.close()


def _marked(rows: Mapping[str, Session], name: str, health: str) -> dict[str, Session]:
    """A slow host's states are guesses. A lost one's are unknown, and must not count as work."""
    marked = dict(rows)
    for key, row in rows.items():
        if (state := row.status.state) is State.IDLE:
            continue
        slow = row.status._replace(source="guess from a slow host")
        status = slow if health == "slow" else Status(source="guess from a lost host")
        alert = f"{name} is {health}. When last heard of, this session was: {state}."
        marked[key] = row._replace(status=status, alerts=(*row.alerts, alert))
    return marked
