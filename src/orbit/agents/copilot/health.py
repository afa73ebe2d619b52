"""Which state signal Copilot CLI gives here."""

from orbit.agents.contract.health import Signalling

TESTED_VERSION = "1.0.102"


def signalling() -> Signalling:
    return Signalling("events and lock file, in any terminal")
