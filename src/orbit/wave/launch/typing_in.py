"""Give a first prompt to a CLI that orbit knows nothing about. Only its screen can tell."""

import time

from orbit.errors import OrbitError
from orbit.sessions.pane_state import Phase
from orbit.tmux import keyboard, panes
from orbit.wave.launch.running import has_exited

LOOK_SECONDS = 0.2
# A CLI counts as ready once its screen has been still for this long; a blank one, for longer.
STILL_SECONDS = 1.0
BLANK_SECONDS = 3.0
# One that animates while idle is never still.
RESTLESS_SECONDS = 15.0
SHELL_SECONDS = 120.0
ECHO_SECONDS = 10.0


def deliver(pane: str, prompt: str, submit_delay: float) -> None:
    """Call `wait_until_still` first."""
    before = _screen(pane) or ""
    keyboard.paste(pane, prompt)
    deadline = time.monotonic() + ECHO_SECONDS
    # Enter would answer a dialog, and a dialog does not echo.
    while not _echoes(before, _screen(pane) or "", prompt):
        if time.monotonic() > deadline:
            raise OrbitError("its first prompt did not show, so it is not sent; look at its pane")
        time.sleep(LOOK_SECONDS)
    time.sleep(submit_delay)
    if _screen(pane) is not None:
        keyboard.press(pane, "Enter")


def _screen(pane: str) -> str | None:
    """Without spaces and box edges, so that wrapping does not matter. None before the CLI runs."""
    found = panes.find_pane(pane)
    if not found or has_exited(found):
        raise OrbitError("it exited before its first prompt")
    in_shell = Phase.parse(found.tags["phase"]).name == "shell"
    return None if in_shell else _letters(keyboard.capture(pane))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).lower()


def _echoes(before: str, now: str, prompt: str) -> bool:
    # A small pane shows only a few letters, and some CLIs show a long paste as "[Pasted text]".
    signs = (_letters(prompt)[:8], _letters(prompt)[-8:], "pasted")
    return any(now.count(sign) > before.count(sign) for sign in signs)


def wait_until_still(pane: str) -> None:
    began = time.monotonic()
    while (last := _screen(pane)) is None:
        if time.monotonic() - began > SHELL_SECONDS:
            raise OrbitError("the shell has not started it yet; look at its pane")
        time.sleep(LOOK_SECONDS)
    began = changed = time.monotonic()
    while (now := time.monotonic()) - began < RESTLESS_SECONDS:
        if now - changed > (STILL_SECONDS if last else BLANK_SECONDS):
            return
        time.sleep(LOOK_SECONDS)
        if (screen := _screen(pane) or "") != last:
            last, changed = screen, time.monotonic()
