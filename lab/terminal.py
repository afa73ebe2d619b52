"""An ordinary terminal to run programs in and to look at: a pane of the rig's own tmux."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from lab.waiting import eventually

CONFIG = """
set -g status off
set -g remain-on-exit on
set -g default-terminal tmux-256color
set -s escape-time 0
set -s exit-empty off
"""


@dataclass(frozen=True)
class Terminal:
    socket: Path
    pane: str

    def tmux(self, *words: str, stdin: str | None = None) -> str:
        return run_tmux(self.socket, *words, stdin=stdin)

    def format(self, template: str) -> str:
        return self.tmux("display", "-p", "-t", self.pane, template).rstrip("\n")

    @property
    def pid(self) -> int:
        return int(self.format("#{pane_pid}"))

    @property
    def exit_code(self) -> int | None:
        """None while the program runs."""
        dead, _, status = self.format("#{pane_dead}:#{pane_dead_status}").partition(":")
        if dead == "1" and not status:
            # tmux 3.3a can miss a child's exit. Another child's makes it collect both.
            self.tmux("run-shell", "true")
            status = self.format("#{pane_dead_status}")
        return int(status) if status else None

    def screen(self, colour: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if colour else []), "-t", self.pane)

    def history(self) -> str:
        return self.tmux("capture-pane", "-p", "-J", "-S", "-200", "-t", self.pane)

    def press(self, *keys: str) -> None:
        """Send keys by their tmux names: Enter, Escape, C-g, Down, q."""
        self.tmux("send-keys", "-t", self.pane, *keys)

    def type(self, text: str) -> None:
        self.press("-H", *(f"{byte:02x}" for byte in text.encode()))

    def paste(self, text: str) -> None:
        self.tmux("load-buffer", "-b", self.pane, "-", stdin=text)
        self.tmux("paste-buffer", "-p", "-r", "-d", "-b", self.pane, "-t", self.pane)

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-t", self.pane, "-x", str(width), "-y", str(height))

    def wait_for(self, *texts: str, timeout: float = 60) -> str:
        """The screen, once it shows all of `texts`."""

        def showing() -> str | None:
            dead, screen = self.exit_code is not None, self.screen()
            shown = all(text in screen for text in texts)
            assert shown or not dead, f"it exited before showing {texts}:\n{self.history()}"
            return screen if shown else None

        return eventually(showing, timeout, lambda: f"wanted {texts} on:\n{self.screen()}")

    def wait_until_gone(self, text: str, timeout: float = 60) -> None:
        eventually(lambda: text not in self.screen(), timeout, self.screen)

    def close(self) -> None:
        self.tmux("kill-pane", "-t", self.pane)

    def screenshot(self, path: Path | str, light: bool = False) -> None:
        """Save the screen as SVG."""
        from rich.console import Console
        from rich.terminal_theme import DEFAULT_TERMINAL_THEME, SVG_EXPORT_THEME
        from rich.text import Text

        with open(os.devnull, "w") as nowhere:
            console = Console(record=True, file=nowhere, width=int(self.format("#{pane_width}")))
            console.print(Text.from_ansi(self.screen(colour=True).rstrip("\n")), no_wrap=True)
        theme = DEFAULT_TERMINAL_THEME if light else SVG_EXPORT_THEME
        svg = console.export_svg(title="orbit", theme=theme, unique_id="orbit")
        # The picture stands alone: it fetches no web font.
        head, _, rest = svg.partition("@font-face")
        svg = head + rest[rest.index(".orbit-matrix") :]
        svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
        Path(path).write_text(svg.replace("Fira Code", "Menlo, DejaVu Sans Mono"), encoding="utf-8")


def run_tmux(socket: Path, *words: str, stdin: str | None = None) -> str:
    done = subprocess.run(
        ["tmux", "-u", "-S", str(socket), *words],
        input=stdin or "",
        capture_output=True,
        text=True,
        errors="replace",
        timeout=60,
    )
    assert done.returncode == 0, f"tmux {words}: {done.stderr}"
    return done.stdout
