"""`health.py`: what `orbit doctor` says of an agent."""

from typing import NamedTuple, Protocol, cast

from orbit.agents import capability


class Signalling(NamedTuple):
    """How its sessions tell their state on this machine."""

    description: str
    # Set if a better signal is to be had.
    remedy: str = ""


class Health(Protocol):
    # The version that orbit's tests run.
    TESTED_VERSION: str

    def signalling(self) -> Signalling: ...


def health(agent: str) -> Health:
    return cast(Health, capability(agent, "health"))
