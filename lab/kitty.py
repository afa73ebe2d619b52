"""A real kitty on a virtual screen."""

import json
import os
import shutil
import subprocess

from lab.sandbox import Sandbox
from lab.waiting import eventually


def is_available() -> bool:
    return bool(shutil.which("kitty") and shutil.which("Xvfb"))


def start_screen(sandbox: Sandbox) -> None:
    """Give everything that the sandbox starts from now on a display."""
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-nolisten", "tcp", "-screen", "0", "1280x800x24"]
    subprocess.Popen(command, env=sandbox.env, pass_fds=[writer], stderr=subprocess.DEVNULL)
    os.close(writer)
    with open(reader) as numbers:
        sandbox.env["DISPLAY"] = f":{numbers.readline().strip()}"


class Kitty:
    def __init__(self, sandbox: Sandbox, *command: str) -> None:
        self._sandbox, self._address = sandbox, f"unix:{sandbox.root}/kitty"
        options = ["-o", "allow_remote_control=socket-only", "-o", "update_check_interval=0"]
        subprocess.Popen(
            ["kitty", *options, "--listen-on", self._address, *command],
            env=sandbox.env,
            cwd=sandbox.home,
            stderr=subprocess.DEVNULL,
        )
        eventually((sandbox.root / "kitty").exists)

    def control(self, *words: str) -> str:
        return self._sandbox.run("kitty", "@", "--to", self._address, *words).stdout

    def os_windows(self) -> list[dict]:
        return json.loads(self.control("ls"))

    def screen(self, window: int = 1) -> str:
        return self.control("get-text", "--match", f"id:{window}")

    def wait_for(self, text: str, window: int = 1) -> None:
        eventually(lambda: text in self.screen(window), explain=self.screen, interval=0.3)

    def type(self, text: str, window: int = 1) -> None:
        self.control("send-text", "--match", f"id:{window}", text)
