"""Join the rows with the panes of orbit's tmux server.

A pane holds the session whose process runs in it. Its tags say what it was started for, which
gives it a row before the agent has opened anything and after the agent has gone.
"""

import time
from typing import TYPE_CHECKING

from orbit.config.settings import Config
from orbit.files import Stamp
from orbit.sessions.evidence import Evidence, Look
from orbit.tmux import server
from orbit.tmux.panes import Pane, list_panes

if TYPE_CHECKING:
    from orbit.sessions.occupancy import Join

# How often the panes are listed: while one of them may change with no file to show it, and else.
EAGER_SECONDS = 0.3
LAZY_SECONDS = 8.0
PATIENCE = 2.0


class Source(Evidence):
    def __init__(self, config: Config, streaming: bool) -> None:
        super().__init__(config, streaming)
        self._panes: list[Pane] = []
        self._listed = float("-inf")
        self._change: Stamp | None = None
        self._eager = False
        self._problem: str | None = None
        self._join: Join | None = None

    def stirred(self) -> bool:
        if not self._is_due():
            return False
        before = self._gist()
        self._list()
        return before != self._gist() or bool(self._join and self._join.is_starting)

    def amend(self, look: Look) -> None:
        if self._is_due() or (self._join and self._join.is_outdated(look, self._panes)):
            self._list()
        look.warnings += [self._problem] if self._problem else []
        self._eager = False
        if self._panes:
            from orbit.sessions.occupancy import Join

            self._join = self._join or Join(self.streaming)
            self._eager = self._join.amend(look, self._panes, can_ask=not self._problem)

    def _is_due(self) -> bool:
        # Each try at a stalled server holds up every other row.
        if self._problem:
            return time.monotonic() - self._listed > PATIENCE
        wait = EAGER_SECONDS if self._eager else LAZY_SECONDS
        return server.last_change() != self._change or time.monotonic() - self._listed > wait

    def _list(self) -> None:
        self._change = server.last_change()
        try:
            self._panes, self._problem = list_panes(PATIENCE), None
        except server.Stalled:
            self._problem = "tmux is not answering, so the states of its sessions may be wrong"
        except server.TmuxError as error:
            self._problem = str(error)
        self._listed = time.monotonic()

    def _gist(self) -> object:
        """What matters in the listing. A spinner in a title does not."""
        return self._problem, [
            (pane.id, pane.tags, pane.on_screen, pane.title.lstrip("[]!. ")[1:])
            for pane in self._panes
        ]
