"""Tell which terminal program this is."""

import os
import re
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple


class Program(StrEnum):
    GHOSTTY = "Ghostty"
    ITERM2 = "iTerm2"
    KITTY = "kitty"
    WEZTERM = "WezTerm"
    FOOT = "foot"
    ALACRITTY = "Alacritty"
    APPLE = "Terminal.app"
    KONSOLE = "Konsole"
    VSCODE = "VS Code"
    VTE = "VTE"
    WINDOWS = "Windows Terminal"
    TMUX = "tmux"
    SCREEN = "screen"
    ZELLIJ = "Zellij"
    UNKNOWN = "an unknown terminal"


MULTIPLEXERS = (Program.TMUX, Program.SCREEN, Program.ZELLIJ)

# Found in TERM, in TERM_PROGRAM, or in the terminal's own report of its version.
_NAMES = {
    "ghostty": Program.GHOSTTY,
    "iterm": Program.ITERM2,
    "kitty": Program.KITTY,
    "wezterm": Program.WEZTERM,
    "foot": Program.FOOT,
    "alacritty": Program.ALACRITTY,
    "apple_terminal": Program.APPLE,
    "konsole": Program.KONSOLE,
    "vscode": Program.VSCODE,
    "vte": Program.VTE,
}
_MULTIPLEXER_VARIABLES = {"TMUX": Program.TMUX, "STY": Program.SCREEN, "ZELLIJ": Program.ZELLIJ}
_VARIABLES = {
    "GHOSTTY_RESOURCES_DIR": Program.GHOSTTY,
    "KITTY_WINDOW_ID": Program.KITTY,
    "WEZTERM_PANE": Program.WEZTERM,
    "ALACRITTY_WINDOW_ID": Program.ALACRITTY,
    "KONSOLE_VERSION": Program.KONSOLE,
    "VTE_VERSION": Program.VTE,
    "WT_SESSION": Program.WINDOWS,
}


class Terminal(NamedTuple):
    program: Program
    # Empty if unknown.
    version: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f"{self.program} {'.'.join(map(str, self.version))}".strip()


def identify(environment: Mapping[str, str] = os.environ) -> Terminal:
    """The innermost terminal: the one that reads what orbit writes.

    A terminal started from another inherits its variables, so those that each sets anew come first.
    """
    for variable, program in _MULTIPLEXER_VARIABLES.items():
        if environment.get(variable):
            return Terminal(program)
    by_term = named(environment.get("TERM", ""))
    if reported := environment.get("TERM_PROGRAM"):
        by_program = named(f"{reported} {environment.get('TERM_PROGRAM_VERSION', '')}")
        return by_program if by_term.program in (by_program.program, Program.UNKNOWN) else by_term
    if by_term.program is not Program.UNKNOWN:
        return Terminal(by_term.program)
    for variable, program in _VARIABLES.items():
        if environment.get(variable):
            return Terminal(program)
    return named(environment.get("LC_TERMINAL", ""))


def named(text: str) -> Terminal:
    """The terminal meant by a text such as `xterm-kitty`, `kitty(0.41.1)` or `ghostty 1.2.0`."""
    program = next((found for name, found in _NAMES.items() if name in text.lower()), None)
    if program is None:
        return Terminal(Program.UNKNOWN)
    number = re.search(r"\d{1,9}(?:\.\d{1,9})+", text)
    return Terminal(program, tuple(map(int, number[0].split("."))) if number else ())


def is_remote() -> bool:
    """Whether the terminal's windows are on another machine."""
    return bool(os.environ.get("SSH_CONNECTION") or os.environ.get("SSH_TTY"))
