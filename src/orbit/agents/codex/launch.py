"""Start Codex in a terminal.

Any `-c` makes it run embedded rather than on its shared server, so that its tools get the pane's
environment and it stops with the pane. This one also has it report its state in the title.
"""

from collections.abc import Mapping

from orbit.agents.contract.launch import Invocation, Plan, Sighting, first_on_screen, names_a_flag
from orbit.model import Session, State

CHILD_MARKS = (
    *("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI", "CODEX_VERSION"),
    *("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS"),
    *("CODEX_MANAGED_BY_NPM", "CODEX_MANAGED_PACKAGE_ROOT"),
)
CHILD_SETTINGS: Mapping[str, str] = {
    "NO_COLOR": "1",
    **dict.fromkeys(("PAGER", "GIT_PAGER", "GH_PAGER"), "cat"),
}
STATE_IN_TITLE = True
ONCE_FLAGS = ("--last", "--image", "-i", "--cd", "-C")
VALUE_FLAGS = (
    *("--config", "-c", "--enable", "--disable", "--model", "-m", "--local-provider", "--add-dir"),
    *("--profile", "-p", "--sandbox", "-s", "--ask-for-approval", "-a"),
)
_TITLE = 'tui.terminal_title=["activity","run-state","thread-id"]'
_SOURCE = "pane title"
# The title has room for this much of an id.
_ID_SHOWN = 29


def invocation(plan: Plan) -> Invocation:
    args = ["resume", plan.resume] if plan.resume else []
    if plan.resume and not names_a_flag(plan.args, "-C", "--cd"):
        # It would ask which directory to use, if this is not the one that it last ran in.
        args += ["-C", plan.cwd]
    args += [] if plan.join else ["-c", _TITLE]
    return Invocation(
        [*args, *plan.args, *(["--", plan.prompt] if plan.prompt else [])], plan.resume
    )


def sight(title: str, folder: str, watch: set[str]) -> Sighting | None:
    """Titles read `Ready | ID`, `⠙ Working | ID` or `[ ! ] Action Required | ID`."""
    activity, _, shown = title.rpartition(" | ")
    session_id = shown.removesuffix("...")
    if len(session_id) < _ID_SHOWN or session_id.count("-") != 4 or "Starting" in activity:
        return None
    if "Action Required" in activity:
        return Sighting(State.NEEDS_ATTENTION, _SOURCE, session_id, reason="permission")
    return Sighting(State.FINISHED if activity == "Ready" else State.WORKING, _SOURCE, session_id)


def startup_dialog(screen: str) -> str | None:
    if question := first_on_screen(screen, "Trust this folder?"):
        return question
    hints = ("enter continue", "enter to continue", "enter to confirm", "enter select")
    return "a start-up dialog" if first_on_screen(screen.lower(), *hints) else None


def takes_prompts(screen: str) -> bool:
    return "›" in screen


def viewer(session: Session) -> int | None:
    from orbit.agents.codex.shared import client_showing

    return client_showing(session)


def stop_in_background(session: Session, command: tuple[str, ...]) -> None:
    from orbit.agents.codex.shared import interrupt

    interrupt(session.id)
