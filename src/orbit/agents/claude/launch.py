"""Start Claude Code in a terminal."""

import re
from collections.abc import Mapping

from orbit.agents.contract.launch import (
    Invocation,
    Plan,
    Sighting,
    clean_environment,
    first_on_screen,
    session_choice,
)
from orbit.errors import OrbitError
from orbit.model import Session

CHILD_MARKS = (
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE"),
    *("CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_ENTRYPOINT"),
    *("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_EXECPATH"),
    *("CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_SSE_PORT"),
    *("CLAUDE_CODE_PERSONS_COREDUMP_FILTER", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS"),
    "AI_AGENT",
)
CHILD_SETTINGS: Mapping[str, str] = {
    "GIT_EDITOR": "true",
    "COREPACK_ENABLE_AUTO_PIN": "0",
    "NoDefaultCurrentDirectoryInExePath": "1",
}
STATE_IN_TITLE = False
_CHOOSE_A_SESSION = ("--resume", "-r", "--continue", "-c", "--session-id", "--from-pr")
ONCE_FLAGS = (*_CHOOSE_A_SESSION, "--fork-session", "--worktree", "-w", "--name", "-n")
VALUE_FLAGS = (
    *("--model", "--fallback-model", "--effort", "--agent", "--agents", "--permission-mode"),
    *("--settings", "--setting-sources", "--plugin-dir", "--autocompact", "--max-budget-usd"),
    *("--system-prompt", "--append-system-prompt", "--add-dir...", "--mcp-config...", "--tools..."),
    *("--allowedTools...", "--allowed-tools...", "--disallowedTools...", "--disallowed-tools..."),
)


def invocation(plan: Plan) -> Invocation:
    from orbit.agents.claude import hook

    choice, session_id = session_choice(plan, _CHOOSE_A_SESSION)
    args = [*plan.args, f"--plugin-dir={hook.install(plan.folder)}", *choice]
    if plan.prompt:
        # Even after `--`, a prompt such as "update" would be taken for the subcommand.
        args += ["--", plan.prompt if " " in plan.prompt else f"{plan.prompt} "]
    return Invocation(args, session_id)


def sight(title: str, folder: str, watch: set[str]) -> Sighting | None:
    from orbit.agents.claude import hook

    return hook.read(folder, watch)


def startup_dialog(screen: str) -> str | None:
    if question := first_on_screen(screen, "Trust this folder?"):
        return question
    return "a start-up dialog" if "enter to confirm" in screen.lower() else None


def takes_prompts(screen: str) -> bool:
    """It opens its session last, so only a menu speaks against it."""
    return not re.search(r"^ +❯ \d\. ", screen, re.MULTILINE)


def viewer(session: Session) -> int | None:
    """Claude attaches any number of terminals to a background job."""
    return None


def stop_in_background(session: Session, command: tuple[str, ...]) -> None:
    import subprocess

    # A background job is named by the start of its session's id.
    stop = [*command, "stop", session.id[:8]]
    try:
        done = subprocess.run(
            stop, env=clean_environment(), input="", capture_output=True, text=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise OrbitError(f"`claude stop` failed: {error}") from None
    if done.returncode:
        raise OrbitError(f"`claude stop` failed: {done.stderr or done.stdout}")
