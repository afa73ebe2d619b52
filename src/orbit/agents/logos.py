"""The agents' marks. An agent has one if its package holds a `logo.png`; see NOTICE for credit."""

import os
from typing import NamedTuple

from orbit.agents import AGENTS

# An id is written as a colour. One from the 256-colour palette survives any colour depth, and
# one from its grey ramp is not among the sixteen that themes redefine.
_FIRST_ID = 232


class Logo(NamedTuple):
    agent: str
    image_id: int
    png: bytes


def logos() -> list[Logo]:
    found = []
    for image_id, agent in enumerate(AGENTS, _FIRST_ID):
        path = os.path.join(os.path.dirname(__file__), agent, "logo.png")
        if os.path.exists(path):
            with open(path, "rb") as file:
                found.append(Logo(agent, image_id, file.read()))
    return found
