"""Which state signal Claude Code gives here."""

import os

from orbit.agents.claude import store
from orbit.agents.contract.health import Signalling

TESTED_VERSION = "2.1.358"


def signalling() -> Signalling:
    if os.path.isdir(f"{store.root()}/projects") and not os.path.isdir(f"{store.root()}/sessions"):
        return Signalling(
            "it has written no status file, so only sessions that orbit starts show as live",
            "run `claude update`, then start a session",
        )
    return Signalling("status file, in any terminal")
