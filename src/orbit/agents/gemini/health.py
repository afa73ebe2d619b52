"""Which state signal Gemini CLI gives here."""

from orbit.agents.contract.health import Signalling

TESTED_VERSION = "0.72.0"


def signalling() -> Signalling:
    return Signalling(
        "pane title inside orbit; elsewhere process and transcript,"
        " from which a permission prompt is a guess"
    )
