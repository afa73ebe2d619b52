"""Choose how to open a tab or a window from this terminal."""

import os
import shutil

from orbit.errors import OrbitError
from orbit.terminal.identity import Program, identify, is_remote
from orbit.terminal.routes import ghostty, kitty
from orbit.terminal.routes.contract import Route
from orbit.terminal.routes.iterm2 import ITerm2
from orbit.terminal.routes.launcher import Launcher
from orbit.terminal.routes.tmux import Tmux
from orbit.terminal.routes.wezterm import WezTerm


def find_route(tab_delay: float) -> Route:
    """Raises OrbitError, saying why, if there is none."""
    terminal = identify()
    if terminal.program is Program.TMUX:
        return Tmux()
    if is_remote():
        raise OrbitError("orbit cannot open a tab or window over ssh, unless it runs inside tmux")
    match terminal.program:
        case Program.GHOSTTY if shutil.which("osascript"):
            return ghostty.Ghostty(tab_delay)
        case Program.ITERM2 if shutil.which("osascript"):
            return ITerm2()
        case Program.KITTY if program := shutil.which("kitty"):
            if address := os.environ.get("KITTY_LISTEN_ON"):
                return kitty.Kitty(program, address)
            return Launcher("kitty", (program,), kitty.NEEDS_SOCKET)
        case Program.WEZTERM if program := _wezterm():
            return WezTerm(program)
    if app := ghostty.bundle():
        words = ("open", "-na", app, "--args", "-e")
        return Launcher("Ghostty", words, "Ghostty opens tabs only for an orbit inside it")
    if program := shutil.which("ghostty"):
        return Launcher("Ghostty", (program, "-e"), "Ghostty opens tabs on request only on macOS")
    raise OrbitError(f"orbit cannot open a tab or window in {terminal.program}")


def _wezterm() -> str | None:
    # The macOS application is often not on PATH, but tells its children where it is.
    return shutil.which("wezterm", path=os.environ.get("WEZTERM_EXECUTABLE_DIR"))
