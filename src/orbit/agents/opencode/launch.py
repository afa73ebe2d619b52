"""Start OpenCode in a terminal. It names a new session only at the first prompt."""

import os
from collections.abc import Mapping

from orbit.agents.contract.launch import Invocation, Plan, Sighting
from orbit.files import write_atomic
from orbit.model import Session, State

CHILD_MARKS = ("OPENCODE", "OPENCODE_PID")
CHILD_SETTINGS: Mapping[str, str] = {"AGENT": "1"}
STATE_IN_TITLE = False
ONCE_FLAGS = ("--session", "-s", "--continue", "-c", "--fork", "--prompt")
VALUE_FLAGS = ("--model", "-m", "--agent", "--port", "--hostname", "--log-level")
# Left in the pane's folder when the session is about to begin unprompted by the user.
_PROMPTED = "prompted"


def invocation(plan: Plan) -> Invocation:
    args = [*plan.args, *(["--session", plan.resume] if plan.resume else [])]
    if plan.prompt:
        args.append(f"--prompt={plan.prompt}")
        write_atomic(f"{plan.folder}/{_PROMPTED}", b"")
    return Invocation(args, plan.resume)


def sight(title: str, folder: str, watch: set[str]) -> Sighting | None:
    """With no session yet, its title is all that shows it to be up."""
    is_up = title == "OpenCode" or title.startswith("OC | ")
    if is_up and not os.path.exists(f"{folder}/{_PROMPTED}"):
        return Sighting(State.FINISHED, "pane title")
    return None


def startup_dialog(screen: str) -> str | None:
    return None


def takes_prompts(screen: str) -> bool:
    return " commands" in screen


def viewer(session: Session) -> int | None:
    return None


def stop_in_background(session: Session, command: tuple[str, ...]) -> None:
    """Its sessions always belong to one process, which is all there is to stop."""
