"""Start Copilot CLI in a terminal. Its event file tells its state, wherever it runs."""

from collections.abc import Mapping

from orbit.agents.contract.launch import (
    Invocation,
    Plan,
    Sighting,
    first_on_screen,
    session_choice,
)
from orbit.model import Session

CHILD_MARKS = (
    *("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_CLI_BINARY_VERSION"),
    *("COPILOT_LOADER_PID", "COPILOT_RUN_APP", "COPILOT_CLI_RESOLVED_DIST_DIR"),
)
CHILD_SETTINGS: Mapping[str, str] = {
    **dict.fromkeys(("GIT_TERMINAL_PROMPT", "GIT_OPTIONAL_LOCKS"), "0"),
    **dict.fromkeys(("GIT_ASKPASS", "SSH_ASKPASS"), ""),
    "GCM_INTERACTIVE": "Never",
}
STATE_IN_TITLE = False
_CHOOSE_A_SESSION = ("--resume", "-r", "--continue", "--session-id")
ONCE_FLAGS = (*_CHOOSE_A_SESSION, "--interactive", "-i", "--prompt", "-p", "--name", "-n")
VALUE_FLAGS = (
    *("--model", "--reasoning-effort", "--context", "--agent", "--mode", "--add-dir"),
    *("--plugin-dir", "--additional-mcp-config", "--disable-mcp-server", "--enable-mcp-server"),
    *("--allow-tool...", "--deny-tool...", "--available-tools...", "--excluded-tools..."),
    *("--allow-url...", "--deny-url...", "--secret-env-vars...", "--max-ai-credits"),
)


def invocation(plan: Plan) -> Invocation:
    choice, session_id = session_choice(plan, _CHOOSE_A_SESSION)
    args = [*plan.args, *choice]
    if plan.prompt:
        args.append(f"--interactive={plan.prompt}")
    return Invocation(args, session_id)


def sight(title: str, folder: str, watch: set[str]) -> Sighting | None:
    # A resumed session is not locked until its next prompt, so the title is the only sign of it.
    return Sighting(None, "events") if title.endswith("GitHub Copilot") else None


def startup_dialog(screen: str) -> str | None:
    # It holds the session's lock and writes no event, so only the screen tells.
    return first_on_screen(screen, "Do you trust the files in this folder?", "Resume anyway")


def takes_prompts(screen: str) -> bool:
    return "/ commands" in screen


def viewer(session: Session) -> int | None:
    return None


def stop_in_background(session: Session, command: tuple[str, ...]) -> None:
    """Its sessions always belong to one process, which is all there is to stop."""
