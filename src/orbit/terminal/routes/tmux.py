"""The user's own tmux, when orbit runs inside it. Its windows stand in for tabs and windows."""

import os

from orbit.terminal.routes.contract import Request, Sought, run
from orbit.text import one_line


def own_tmux(*words: str) -> str:
    """Run a command on the server that $TMUX names."""
    # tmux ends a command at a word that ends in a semicolon.
    escaped = (f"{word[:-1]}\\;" if word.endswith(";") else word for word in words)
    return run(["tmux", "-u", *escaped])


def this_pane() -> tuple[str, ...]:
    return ("-t", pane) if (pane := os.environ.get("TMUX_PANE")) else ()


class Tmux:
    name = "tmux"
    no_tabs = ""
    types_command = False

    def open(self, request: Request) -> str:
        # A name is expanded as a format, in which `#(…)` runs a command.
        name = one_line(request.title, 30).replace("#", "＃")
        own_tmux("new-window", "-t", f"{_this_session()}:", "-n", name, "--", *request.command)
        return ""

    def focus(self, sought: Sought) -> bool:
        ttys = {viewer.tty for viewer in sought.viewers}
        listing = own_tmux(
            "list-panes", "-a", "-F", "#{session_id} #{window_id} #{pane_id} #{pane_tty}"
        )
        found = [row for row in map(str.split, listing.splitlines()) if row[-1] in ttys]
        if not found:
            return False
        here = _this_session()
        session, window, pane, _ = min(found, key=lambda row: row[0] != here)
        own_tmux("select-window", "-t", f"{session}:{window}")
        own_tmux("select-pane", "-t", pane)
        if session != here:
            own_tmux("switch-client", "-t", session)
        return True


def _this_session() -> str:
    return own_tmux("display-message", "-p", *this_pane(), "#{session_id}")
