"""How an agent is started in a terminal, and what its pane tells of it: `agents/NAME/launch.py`."""

import os
from collections.abc import Mapping
from typing import NamedTuple, Protocol, cast

from orbit.agents import AGENTS, capability, supports
from orbit.model import Reason, Session, State


class Plan(NamedTuple):
    cwd: str
    # The user's own arguments.
    args: tuple[str, ...]
    prompt: str | None
    # The session to resume, or None for a new one.
    resume: str | None
    # Something that no terminal owns has that session open, and the agent is to join it there.
    join: bool
    # A private folder that lasts as long as the pane.
    folder: str


class Invocation(NamedTuple):
    # What follows the agent's command.
    args: list[str]
    # None if the agent chooses it later.
    session_id: str | None


class Sighting(NamedTuple):
    """What an agent says of itself to the pane that orbit started it in."""

    state: State
    source: str
    # The session that it holds now, or the start of its id.
    session_id: str = ""
    since: float | None = None
    reason: Reason | None = None
    waiting_for: str | None = None


class Launcher(Protocol):
    # The variables that mark a process as this agent's child. The first is always among them.
    CHILD_MARKS: tuple[str, ...]
    # What it sets to keep its tools from prompting. Dropped only beside the first mark.
    CHILD_SETTINGS: Mapping[str, str]
    # Whether `sight` reads the title, and so knows better than the agent's other signals.
    STATE_IN_TITLE: bool

    def invocation(self, plan: Plan) -> Invocation: ...

    def sight(self, title: str, folder: str) -> Sighting | None: ...

    def startup_dialog(self, screen: str) -> str | None:
        """The question on the screen of an agent that is still starting, if it asks one."""

    def takes_prompts(self, screen: str) -> bool:
        """Whether an agent that has opened its session is done starting."""

    def stop_in_background(self, session: Session, command: tuple[str, ...]) -> None:
        """Stop the work of a session that no terminal owns. `command` runs the agent's CLI."""


def launcher(agent: str) -> Launcher:
    return cast(Launcher, capability(agent, "launch"))


def clean_environment() -> dict[str, str]:
    """orbit's environment, less what would tell a new agent that it is another's child."""
    environment = dict(os.environ)
    for agent in AGENTS:
        if not supports(agent, "launch"):
            continue
        marks, settings = launcher(agent).CHILD_MARKS, launcher(agent).CHILD_SETTINGS
        imposed = [name for name, value in settings.items() if environment.get(name) == value]
        for name in (*marks, *(imposed if marks and marks[0] in environment else ())):
            environment.pop(name, None)
    return environment


def names_a_flag(args: tuple[str, ...], *flags: str) -> bool:
    return any(word.partition("=")[0] in flags for word in args)


def first_on_screen(screen: str, *questions: str) -> str | None:
    return next((question for question in questions if question in screen), None)
