"""Which state signal OpenCode gives here."""

import os

from orbit.agents.contract.health import Signalling
from orbit.agents.opencode import log, store

TESTED_VERSION = "1.19.5"


def signalling() -> Signalling:
    if os.path.exists(store.root()) and not os.path.exists(log.path()):
        return Signalling(
            "it has no opencode.log, so only sessions resumed by id show as live",
            "run `opencode upgrade`, then start a session",
        )
    return Signalling("log and database, in any terminal, from a session's first prompt")
