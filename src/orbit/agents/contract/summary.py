"""`summary.py`: how to put one question to an agent's cheapest model, with no tools.

The question goes to standard input, and the answer alone comes on standard output.
"""

import re
from collections.abc import Mapping
from typing import Protocol, cast

from orbit.agents import capability

# A provider refuses a model with one of these statuses, or in words that name the model.
_REFUSAL = re.compile(r"\b40[034]\b|\bmodel\b", re.IGNORECASE)
# These would befall any model.
_NOT_THE_MODEL = re.compile(r"\b(401|429|5\d\d)\b|overloaded|rate.limit", re.IGNORECASE)


class Summariser(Protocol):
    ENVIRONMENT: Mapping[str, str]

    def arguments(self) -> list[str]:
        """What follows the agent's command."""

    def cause(self, stdout: str, stderr: str) -> str:
        """Why a run failed, from what it printed."""

    def fallback(self, arguments: list[str], cause: str) -> list[str] | None:
        """Fewer arguments, if the cause is that one was refused: the model, or a newer flag."""


def summariser(agent: str) -> Summariser:
    return cast(Summariser, capability(agent, "summary"))


def without_refused_model(arguments: list[str], cause: str) -> list[str] | None:
    """With no `--model`, the account's default is used."""
    # The port in an address is not a status.
    words = re.sub(r"\w+://\S+", "", cause)
    if "--model" not in arguments or not _REFUSAL.search(words) or _NOT_THE_MODEL.search(words):
        return None
    at = arguments.index("--model")
    return arguments[:at] + arguments[at + 2 :]
