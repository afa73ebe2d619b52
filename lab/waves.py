"""Drive a wave through its commands, with real agents or with a stand-in CLI."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path
from signal import SIGKILL, SIGSTOP

import psutil

from lab.sandbox import Sandbox
from lab.waiting import eventually

# A CLI that orbit knows nothing about. It notes its arguments and each prompt outside the worktree.
STAND_IN = """\
#!/bin/sh
log="$HOME/heard-$(basename "$PWD")"
echo "started $* $GIT_PAW_BROKER_URL" >> "$log"
echo "stand-in ready"
while read -r line; do
  printf '%s\\n' "$line" >> "$log"
  [ "$line" = quit ] && exit 0
  [ "$line" = serve ] && { nohup sleep 4242 >/dev/null 2>&1 & }
done
"""


@dataclass(frozen=True)
class Wave:
    sandbox: Sandbox
    repo: Path

    def run(self, *words, cwd=None, **options):
        return self.sandbox.orbit("wave", *words, cwd=cwd or self.repo, **options)

    def refused(self, *words, **options) -> str:
        """The error of a command that must fail."""
        done = self.run(*words, check=False, **options)
        assert done.returncode != 0, done.stdout
        assert "Traceback" not in done.stderr, done.stderr
        return done.stderr

    def status(self) -> dict:
        return json.loads(self.run("status", "--json").stdout)

    def agents(self) -> dict[str, dict]:
        return {agent["branch"]: agent for agent in self.status()["worktrees"]}

    def git(self, *words, cwd=None) -> str:
        return self.sandbox.run("git", *words, cwd=cwd or self.repo).stdout.strip()

    def commit(self, name: str, text: str = "text\n", cwd=None) -> None:
        write(Path(cwd or self.repo) / name, text)
        self.git("add", "--", name, cwd=cwd)
        self.git("commit", "-qm", f"Write {name}", cwd=cwd)

    def tmux(self, *words) -> str:
        return self.sandbox.run("tmux", "-u", "-L", "orbit", *words, check=False).stdout

    def sweep(self, *words) -> str:
        return self.sandbox.run(".git-paw/scripts/sweep.sh", *words, cwd=self.repo).stdout

    def configure(self, text: str) -> None:
        write(self.repo / ".git-paw/config.toml", text)

    def heard(self, worktree: str | Path, text: str) -> str:
        """Wait until the stand-in in a worktree has been told `text`. Returns all that it heard."""
        log = self.sandbox.home / f"heard-{Path(worktree).name}"
        eventually(lambda: log.exists() and text in log.read_text(), explain=self.screens)
        return log.read_text()

    def wait_until_idle(self, agents: int) -> None:
        """A real CLI also reads as idle for a moment before it takes up its first prompt."""

        def states():
            rows = self.sandbox.rows()
            return [(row["state"], bool(row["wave"]), row["messages"] > 1) for row in rows]

        eventually(lambda: states() == [("finished", True, True)] * agents, 120, self.screens, 0.5)

    def command_lines(self) -> list[str]:
        lines = []
        for process in self.sandbox.processes():
            with contextlib.suppress(psutil.Error):
                lines.append(" ".join(process.cmdline()))
        return lines

    def crash(self) -> None:
        """Kill every process of the sandbox with no warning, as a power cut would."""
        while running := self.sandbox.processes():
            for signal in (SIGSTOP, SIGKILL):
                for process in running:
                    with contextlib.suppress(psutil.Error):
                        process.send_signal(signal)
        (self.sandbox.root / "terminals").unlink(missing_ok=True)

    def screens(self) -> str:
        panes = self.tmux("list-panes", "-a", "-F", "#D").split()
        return "\n".join(f"{pane}:\n{self.tmux('capture-pane', '-pt', pane)}" for pane in panes)


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def add_stand_in(sandbox: Sandbox, more_config: str = "") -> None:
    """Make the stand-in the default CLI in the user's own wave config."""
    program = write(sandbox.root / "stand-in", STAND_IN)
    program.chmod(0o755)
    write(
        sandbox.home / ".config/git-paw/config.toml",
        f'default_cli = "stand-in"\n{more_config}\n'
        f'[clis.stand-in]\ncommand = "{program}"\nsubmit_delay_ms = 0\n',
    )
