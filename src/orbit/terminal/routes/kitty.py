"""kitty, through its remote control socket."""

import json

from orbit import processes
from orbit.terminal.routes.contract import Request, Sought, run

NEEDS_SOCKET = "kitty opens tabs once kitty.conf sets allow_remote_control and listen_on"


class Kitty:
    name = "kitty"
    no_tabs = ""
    types_command = False

    def __init__(self, program: str, address: str) -> None:
        # Without a socket, kitty would answer through the terminal, into the dashboard's input.
        self._remote = (program, "@", "--to", address)

    def open(self, request: Request) -> str:
        kind = "os-window" if request.window else "tab"
        run([*self._remote, "launch", f"--type={kind}", *request.command])
        return ""

    def focus(self, sought: Sought) -> bool:
        family = {pid for viewer in sought.viewers for pid in processes.lineage(viewer.pid)}
        for os_window in json.loads(run([*self._remote, "ls"])):
            for tab in os_window["tabs"]:
                for window in tab["windows"]:
                    if window["pid"] in family:
                        run([*self._remote, "focus-window", "--match", f"id:{window['id']}"])
                        return True
        return False
