"""Type into a pane, and read its screen."""

import os

from orbit.tmux import server

_END_OF_PASTE = b"\x1b[201~"


def press(pane: str, *keys: str) -> None:
    """Send keys by their tmux names, such as Enter. Text goes through `paste`."""
    # Copy mode would swallow them.
    server.run_all([["copy-mode", "-q", "-t", pane], ["send-keys", "-t", pane, "--", *keys]])


def paste(pane: str, text: str | bytes) -> None:
    """Deliver `text` as one paste, byte for byte. It is bracketed if the program asked for that."""
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    # tmux would pass this through, and what follows it would count as typed.
    while _END_OF_PASTE in data:
        data = data.replace(_END_OF_PASTE, b"")
    if not data:
        return
    buffer = f"orbit-{os.urandom(6).hex()}"
    server.run_all(
        [
            # First, as it fails for a missing pane before the text is stored anywhere.
            ["copy-mode", "-q", "-t", pane],
            ["load-buffer", "-b", buffer, "-"],
            ["paste-buffer", "-p", "-r", "-d", "-b", buffer, "-t", pane],
        ],
        stdin=data,
    )


def copied(buffer: str) -> str:
    """The text that a program in a pane has copied."""
    return server.run("save-buffer", "-b", buffer, "-")


def capture(pane: str, history: int = 0) -> str:
    """The pane's text, with wrapped lines joined, after `history` lines of what scrolled away."""
    return server.run("capture-pane", "-p", "-J", "-S", str(-history), "-t", pane)


def capture_all(panes: list[str], timeout: float = server.PATIENCE) -> dict[str, str]:
    """The text of many panes, in one call."""
    mark = os.urandom(8).hex()
    commands = [
        command
        for pane in panes
        for command in (["capture-pane", "-p", "-J", "-t", pane], ["display-message", "-p", mark])
    ]
    screens = server.run_all(commands, timeout=timeout).split(f"{mark}\n") if panes else []
    return dict(zip(panes, screens, strict=False))
