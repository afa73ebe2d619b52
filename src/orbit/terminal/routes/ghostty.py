"""Ghostty on macOS: through its scripting dictionary from 1.3 on, else by pressing its keys."""

import os

from orbit import paths
from orbit.errors import OrbitError
from orbit.terminal.routes.applescript import FOUND, osascript
from orbit.terminal.routes.contract import Request, Sought, shell_line

# Without `in front window`, 1.3.1 makes the tab and then fails with error -1708.
OPEN = """
    set {commandLine, placement} to argv
    tell application "Ghostty"
        set setup to new surface configuration
        set initial input of setup to commandLine & linefeed
        if placement is "window" or (count of windows) is 0 then
            return id of selected tab of (new window with configuration setup)
        end if
        return id of (new tab in front window with configuration setup)
    end tell
"""

# Ids are reused and titles can collide, so a tab that matches both is looked for first.
FOCUS = f"""
    set {{wantedId, wantedTitle}} to argv
    tell application "Ghostty"
        repeat with attempt from 1 to 3
            repeat with aWindow in windows
                repeat with aTab in tabs of aWindow
                    set sameId to (id of aTab is wantedId)
                    set sameTitle to (name of aTab is wantedTitle)
                    if item attempt of {{sameId and sameTitle, sameTitle, sameId}} then
                        select tab aTab
                        activate window aWindow
                        return "{FOUND}"
                    end if
                end repeat
            end repeat
        end repeat
    end tell
"""

# Keys go to whichever application is in front, so it is checked again after the wait.
TYPE = """
    set {commandLine, shortcut, milliseconds} to argv
    tell application "Ghostty" to activate
    tell application "System Events"
        set frontmost of process "Ghostty" to true
        keystroke shortcut using command down
        delay (milliseconds as integer) / 1000
        if not frontmost of process "Ghostty" then error "Ghostty is no longer in front"
        keystroke commandLine
        key code 36
    end tell
"""

# A window's name is its front tab's title. The others are radio buttons of its tab group.
RAISE = f"""
    set wantedTitle to item 1 of argv
    tell application "System Events" to tell process "Ghostty"
        repeat with aWindow in windows
            if name of aWindow is wantedTitle then
                perform action "AXRaise" of aWindow
                return "{FOUND}"
            end if
            if exists radio button wantedTitle of tab group 1 of aWindow then
                click radio button wantedTitle of tab group 1 of aWindow
                perform action "AXRaise" of aWindow
                return "{FOUND}"
            end if
        end repeat
    end tell
"""


def bundle() -> str | None:
    """Ghostty.app, if it is installed."""
    running, found, _ = os.environ.get("GHOSTTY_RESOURCES_DIR", "").partition("/Contents/Resources")
    folders = ("/Applications", f"{paths.home()}/Applications")
    candidates = [running] if found else [f"{folder}/Ghostty.app" for folder in folders]
    return next(filter(os.path.isdir, candidates), None)


class Ghostty:
    name = "Ghostty"
    no_tabs = ""
    types_command = True

    def __init__(self, tab_delay: float) -> None:
        self._tab_delay = tab_delay
        app = bundle()
        self._scriptable = bool(app) and os.path.exists(f"{app}/Contents/Resources/Ghostty.sdef")

    def open(self, request: Request) -> str:
        line = shell_line(request)
        if (tab := self._script(OPEN, line, "window" if request.window else "tab")) is not None:
            return tab
        try:
            osascript(TYPE, line, "n" if request.window else "t", f"{self._tab_delay * 1000:.0f}")
        except OrbitError as error:
            raise OrbitError(
                f"{error}; without AppleScript, Ghostty needs the Accessibility permission"
            ) from None
        return ""

    def focus(self, sought: Sought) -> bool:
        answer = self._script(FOCUS, sought.tab, sought.title)
        return (osascript(RAISE, sought.title) if answer is None else answer) == FOUND

    def _script(self, body: str, *arguments: str) -> str | None:
        """None if there is no dictionary, or `macos-applescript = false` has turned it off."""
        try:
            return osascript(body, *arguments) if self._scriptable else None
        except OrbitError:
            return None
