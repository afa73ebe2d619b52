"""WezTerm, through `wezterm cli`."""

import json

from orbit.terminal.routes.contract import Request, Sought, run


class WezTerm:
    name = "WezTerm"
    no_tabs = ""
    types_command = False

    def __init__(self, program: str) -> None:
        self._cli = (program, "cli")

    def open(self, request: Request) -> str:
        where = ["--new-window"] if request.window else []
        run([*self._cli, "spawn", *where, "--", *request.command])
        return ""

    def focus(self, sought: Sought) -> bool:
        ttys = {viewer.tty for viewer in sought.viewers}
        for pane in json.loads(run([*self._cli, "list", "--format", "json"])):
            if pane.get("tty_name") in ttys:
                run([*self._cli, "activate-pane", "--pane-id", str(pane["pane_id"])])
                return True
        return False
