"""Start Gemini CLI in a terminal. It puts its state in the title unless it is set not to."""

from collections.abc import Mapping

from orbit.agents.contract.launch import (
    Invocation,
    Plan,
    Sighting,
    first_on_screen,
    session_choice,
)
from orbit.agents.gemini.inputbox import PLACEHOLDERS
from orbit.model import Reason, Session, State

CHILD_MARKS = ("GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION")
CHILD_SETTINGS: Mapping[str, str] = {
    "GEMINI_CLI_NO_RELAUNCH": "true",
    **dict.fromkeys(("PAGER", "GIT_PAGER"), "cat"),
    "GIT_ASKPASS": "",
    "GIT_TERMINAL_PROMPT": "0",
    # It turns off git's hooks, editor and credentials. Without the count, git ignores the rest.
    "GIT_CONFIG_COUNT": "7",
    "GIT_CONFIG_SYSTEM": "/dev/null",
}
STATE_IN_TITLE = True
_CHOOSE_A_SESSION = ("--resume", "-r", "--session-id", "--session-file")
ONCE_FLAGS = (*_CHOOSE_A_SESSION, "--prompt-interactive", "-i", "--worktree", "-w")
VALUE_FLAGS = (
    *("--model", "-m", "--approval-mode", "--policy", "--admin-policy", "--extensions", "-e"),
    *("--allowed-mcp-server-names", "--allowed-tools", "--include-directories"),
)
_TITLES = {"◇": State.FINISHED, "✦": State.WORKING, "⏲": State.WORKING, "✋": State.NEEDS_ATTENTION}


def invocation(plan: Plan) -> Invocation:
    choice, session_id = session_choice(plan, _CHOOSE_A_SESSION)
    args = [*plan.args, *choice]
    if plan.prompt:
        args.append(f"--prompt-interactive={plan.prompt}")
    return Invocation(args, session_id)


def sight(title: str, folder: str, watch: set[str]) -> Sighting | None:
    """Titles read `◇  Ready (DIR)`, `✦  Working… (DIR)` or `✋  Action Required (DIR)`."""
    state = _TITLES.get(title[:1])
    reason: Reason | None = "permission" if state is State.NEEDS_ATTENTION else None
    return Sighting(state, "pane title", reason=reason) if state else None


def startup_dialog(screen: str) -> str | None:
    # An answered question stays on the screen, above the prompt.
    if takes_prompts(screen):
        return None
    questions = "Do you trust the files in this folder?", "How would you like to authenticate"
    return first_on_screen(screen, *questions)


def takes_prompts(screen: str) -> bool:
    return any(placeholder in screen for placeholder in PLACEHOLDERS)


def viewer(session: Session) -> int | None:
    return None


def stop_in_background(session: Session, command: tuple[str, ...]) -> None:
    """Its sessions always belong to one process, which is all there is to stop."""
