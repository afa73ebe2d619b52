"""Which state signal Codex gives here."""

import os

from orbit.agents.codex import store
from orbit.agents.codex.server import Connection, Refused
from orbit.agents.contract.health import Signalling

TESTED_VERSION = "0.177.4"


def signalling() -> Signalling:
    if _server_answers():
        return Signalling("shared server, in any terminal")
    if os.path.isdir(f"{store.root()}/sessions") and not os.path.isdir(store.locks_folder()):
        return Signalling(
            "it has written no lock file, so only sessions that orbit starts show as live",
            "upgrade Codex, then start a session",
        )
    return Signalling(
        "no shared server is running: pane title inside orbit; elsewhere lock and transcript,"
        " from which a permission prompt is a guess"
    )


def _server_answers() -> bool:
    try:
        Connection(store.server_socket()).close()
    except (OSError, ValueError, Refused):
        return False
    return True
