"""The user's own tmux, when orbit runs inside it. Its windows stand in for tabs and windows."""

import os

from orbit.terminal.routes.contract import Request, Sought
from orbit.text import one_line
from orbit.tmux import server
from orbit.tmux.clients import go_to_own_pane


def own_tmux(*words: str) -> str:
    """Run a command on the server that $TMUX names."""
    return server.run_all([words], client=("tmux", "-u")).strip()


def this_session() -> str:
    pane = os.environ.get("TMUX_PANE", "")
    return own_tmux("display-message", "-p", "-t", pane, "#{session_id}")


class Tmux:
    name = "tmux"
    no_tabs = ""
    types_command = False

    def open(self, request: Request) -> str:
        # A status line would read `#[` as the start of a style.
        name = server.literal(one_line(request.title, 30).replace("#[", "# ["))
        own_tmux("new-window", "-t", f"{this_session()}:", "-n", name, "--", *request.command)
        return ""

    def focus(self, sought: Sought) -> bool:
        return any(go_to_own_pane(viewer.tty) for viewer in sought.viewers)
