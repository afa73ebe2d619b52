"""How an agent is started in a terminal, and what its pane tells of it: `agents/NAME/launch.py`."""

import os
from collections.abc import Mapping, Sequence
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

    # None leaves it to the transcript.
    state: State | None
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
    # Flags that take a value and still apply to a resume. `...` marks those that take several.
    VALUE_FLAGS: tuple[str, ...]
    # Flags that choose a session or give it a prompt, and so apply to one start only.
    ONCE_FLAGS: tuple[str, ...]

    def invocation(self, plan: Plan) -> Invocation: ...

    def sight(self, title: str, folder: str, watch: set[str]) -> Sighting | None:
        """Adds to `watch` the paths whose change calls for another look."""

    def startup_dialog(self, screen: str) -> str | None:
        """The question on the screen of an agent that is still starting, if it asks one."""

    def takes_prompts(self, screen: str) -> bool:
        """Whether an agent that has opened its session is done starting."""

    def viewer(self, session: Session) -> int | None:
        """The process that most likely shows a session that no terminal owns."""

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


def session_choice(plan: Plan, choosers: tuple[str, ...]) -> Invocation:
    """For a CLI that takes `--resume` and `--session-id`: the arguments that pick the session, and
    its id. There are none if the user's own arguments hold one of the flags in `choosers`."""
    import uuid

    if plan.resume:
        return Invocation([f"--resume={plan.resume}"], plan.resume)
    if names_a_flag(plan.args, *choosers):
        return Invocation([], None)
    session_id = str(uuid.uuid4())
    return Invocation(["--session-id", session_id], session_id)


def lasting_arguments(
    args: Sequence[str], value_flags: tuple[str, ...], once_flags: tuple[str, ...]
) -> list[str]:
    """The arguments that can be given again without sending a prompt or choosing a session."""
    kept: list[str] = []
    flag, values = "", 0
    for word in args[: args.index("--")] if "--" in args else args:
        if word.startswith("-"):
            flag, values = word, 0
            kept += [] if word.partition("=")[0] in once_flags else [word]
            continue
        if f"{flag}..." in value_flags or (flag in value_flags and not values):
            kept.append(word)
        elif kept[-1:] == [flag] and not values and "=" not in flag:
            # This may be the flag's value or a prompt, and the flag may not work without it.
            kept.pop()
        values += 1
    return kept


def first_on_screen(screen: str, *questions: str) -> str | None:
    return next((question for question in questions if question in screen), None)
