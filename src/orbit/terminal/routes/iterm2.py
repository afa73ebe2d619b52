"""iTerm2, through its scripting dictionary."""

from orbit.terminal.routes.applescript import FOUND, osascript
from orbit.terminal.routes.contract import Request, Sought, shell_line

OPEN = """
    set {commandLine, placement} to argv
    tell application id "com.googlecode.iterm2"
        if placement is "window" or (count of windows) is 0 then
            set created to current session of (create window with default profile)
        else
            tell current window to set newTab to (create tab with default profile)
            set created to current session of newTab
        end if
        tell created to write text commandLine
    end tell
"""

FOCUS = f"""
    tell application id "com.googlecode.iterm2"
        repeat with aWindow in windows
            repeat with aTab in tabs of aWindow
                repeat with aSession in sessions of aTab
                    if argv contains (tty of aSession) then
                        select aSession
                        select aTab
                        select aWindow
                        activate
                        return "{FOUND}"
                    end if
                end repeat
            end repeat
        end repeat
    end tell
"""


class ITerm2:
    name = "iTerm2"
    no_tabs = ""
    types_command = True

    def open(self, request: Request) -> str:
        osascript(OPEN, shell_line(request), "window" if request.window else "tab")
        return ""

    def focus(self, sought: Sought) -> bool:
        return osascript(FOCUS, *(viewer.tty for viewer in sought.viewers)) == FOUND
