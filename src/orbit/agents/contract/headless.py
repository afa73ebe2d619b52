"""`headless.py`: how an agent works on one task with no terminal, and stops for an approval."""

from typing import Any, Literal, NamedTuple, Protocol, cast

from orbit.agents import capability
from orbit.config.settings import Dispatching
from orbit.model import Reason

Message = dict[str, Any]
Narration = Literal["reply", "tool", "note"]


class Task(NamedTuple):
    prompt: str
    cwd: str
    # The session to continue or to create. Empty where the agent chooses the id.
    session: str
    follow_up: bool
    settings: Dispatching


class Failed(Exception):
    """The task cannot go on. The message is the agent's own account of why."""


class Closed(Exception):
    """The agent has closed its output."""


class Line(Protocol):
    """The runner's end of the agent's standard streams, which carry lines of JSON."""

    def send(self, message: Message) -> None: ...

    def receive(self) -> Message:
        """Raises Closed, or whatever else ends the run: an agent's module lets it all pass."""

    def is_quiet_for(self, seconds: float) -> bool:
        """Whether the agent sends nothing in that time. What it sends is kept for `receive`."""

    def drain(self) -> None:
        """Close the agent's input, and give it a few seconds to leave."""

    def opened(self, session_id: str, transcript: str) -> None:
        """Say that the agent is up and holds this session."""

    def narrate(self, kind: Narration, text: str) -> None: ...

    def hand_over(self, reason: Reason, text: str) -> None:
        """Say that the agent asked the user something. However the run now ends, that is its
        outcome, and the agent has a few seconds left in which to close its turn."""


class Headless(Protocol):
    # The oldest version of the CLI that orbit can dispatch to.
    OLDEST: tuple[int, ...]
    # Whether a new session takes the id that orbit gives it.
    TAKES_AN_ID: bool
    ENVIRONMENT: dict[str, str]

    def arguments(self, task: Task) -> list[str]:
        """What follows the agent's command. The prompt is never among them."""

    def converse(self, line: Line, task: Task) -> None:
        """Give the agent the task, and return once it and its subagents have stopped.

        It approves nothing. Raises Failed if the work failed, whatever the exit code will be.
        """


def headless(agent: str) -> Headless:
    return cast(Headless, capability(agent, "headless"))
