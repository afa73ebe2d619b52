"""Run AppleScript. Values go in as arguments, so none is ever read as script."""

from orbit.terminal.routes.contract import run

FOUND = "found"


def osascript(body: str, *arguments: str) -> str:
    return run(["osascript", "-e", f"on run argv{body}end run", "--", *arguments])
