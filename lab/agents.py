"""Drive a real agent CLI in a terminal, as its user would."""

import time
from dataclasses import dataclass
from pathlib import Path

from lab.sandbox import Sandbox
from lab.terminal import Terminal
from lab.waiting import eventually


@dataclass(frozen=True)
class Manner:
    """How one CLI is started, and what its screen says."""

    command: tuple[str, ...]
    ready: str
    asks_permission: str
    approve: str
    # How long after a paste it takes Enter for part of the paste.
    paste_guard: float = 0


MANNERS = {
    "claude": Manner(("claude",), "? for shortcuts", "Do you want to", "1"),
    "codex": Manner(("codex", "--no-daemon"), "mock-model", "Would you like to run", "y"),
    # Plain `codex` is a client of a background server, which it first copies into the home.
    "codex-shared": Manner(("codex",), "mock-model", "Would you like to run", "y"),
    "copilot": Manner(("copilot",), "/ commands", "Do you want to", "1"),
}
# These publish less about themselves, and have scenarios of their own.
QUIETER_MANNERS = {
    "gemini": Manner(("gemini",), "Type your message", "Allow execution of", "Enter", 0.4),
    "opencode": Manner(("opencode",), "ctrl+p commands", "Permission required", "Enter"),
}


@dataclass(frozen=True)
class RunningAgent:
    manner: Manner
    terminal: Terminal

    def say(self, prompt: str) -> None:
        """Submit a prompt. The mock servers' docstrings list the ones that script a reply."""
        probe = prompt.partition("\n")[0][:30]

        def showing() -> set[str]:
            lines = enumerate(self.terminal.screen().splitlines())
            return {f"{number} {line}" for number, line in lines if probe in line}

        before = showing()
        self.terminal.paste(prompt)
        # An Enter that arrives before the text is drawn can be lost.
        eventually(lambda: showing() - before, 60, self.terminal.screen)
        time.sleep(self.manner.paste_guard)
        self.terminal.press("Enter")

    def wait_for_permission_prompt(self) -> None:
        self.terminal.wait_for(self.manner.asks_permission)

    def approve(self) -> None:
        self.wait_for_permission_prompt()

        def answered() -> bool:
            # Each CLI ignores keys for a moment after it draws a dialog.
            if self.manner.asks_permission not in self.terminal.screen():
                return True
            self.terminal.press(self.manner.approve)
            return False

        eventually(answered, explain=self.terminal.screen, interval=1)


def start_agent(sandbox: Sandbox, name: str, project: Path, *arguments: str) -> RunningAgent:
    """Start a CLI in a terminal that orbit knows nothing about, and wait for its prompt."""
    manner = (MANNERS | QUIETER_MANNERS)[name]
    terminal = sandbox.terminal(*manner.command, *arguments, cwd=project)
    terminal.wait_for(manner.ready, timeout=120)
    return RunningAgent(manner, terminal)
