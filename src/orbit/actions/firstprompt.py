"""Start an agent with a first prompt that stays out of its argv, which every user can read.

A courier types it in once the agent is ready. That is a process of its own, so the dashboard may
quit meanwhile. The prompt is a draft on disk until the agent has it.
"""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from orbit.actions.ready import Exited, wait_ready
from orbit.actions.send import NotNow, check_prompt, send
from orbit.actions.start import start
from orbit.config.load import load_config
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, State
from orbit.records import drafts
from orbit.text import one_line

# An agent may redraw, or restart itself, after a start-up dialog has been answered.
ATTEMPTS = 5
INTERVAL = 0.2


class Delivery(NamedTuple):
    pane: str
    courier: "subprocess.Popen[str]"

    def wait_unless_asking(self, config: Config) -> bool:
        """Wait for the courier to end, unless the agent asks the user something first."""
        try:
            while not _is_asking(wait_ready(self.pane, config)):
                if self._ends_within(INTERVAL):
                    return True
        except Exited:
            # The draft is free to be taken once the courier has seen that too.
            self._ends_within(5)
            raise
        return False

    def finish(self) -> None:
        """Wait for the courier. Raises if the agent did not get the prompt."""
        problem, _ = self.courier.communicate()
        if self.courier.returncode:
            raise OrbitError(one_line(problem) or "the first prompt was not sent")

    def _ends_within(self, seconds: float) -> bool:
        try:
            self.courier.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        return True


def start_with(
    prompt: str, agent: str, cwd: str, config: Config, size: tuple[int, int]
) -> Delivery:
    """Returns at once. Only a prompt that cannot be typed is given as an argument."""
    is_typed = _can_be_typed(prompt)
    with drafts.held(drafts.Draft(agent, cwd, prompt)) as (path, lock):
        pane = start(agent, cwd, config, prompt=None if is_typed else prompt, size=size).pane
        courier = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, pane, path, "type" if is_typed else "watch"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
            text=True,
            start_new_session=True,
        )
    return Delivery(pane, courier)


def _can_be_typed(prompt: str) -> bool:
    try:
        check_prompt(prompt)
    except OrbitError:
        return False
    return True


def _is_asking(row: Session | None) -> bool:
    """Whether it waits for the user before it has had any prompt."""
    if row is None or row.last_prompt:
        return False
    return row.status.state is State.NEEDS_ATTENTION and row.status.reason != "error"


def _wait_past_dialogs(pane: str, config: Config) -> Session:
    while _is_asking(row := wait_ready(pane, config, float("inf"))):
        time.sleep(INTERVAL)
    assert row
    return row


def _type(prompt: str, pane: str, config: Config) -> None:
    for left in reversed(range(ATTEMPTS)):
        row = _wait_past_dialogs(pane, config)
        if row.last_prompt:
            raise OrbitError("the session was given another prompt first")
        try:
            send(row, prompt, config)
        except NotNow:
            if not left:
                raise
            time.sleep(INTERVAL)
        else:
            return


def main(pane: str, path: str, task: str) -> int:
    config, _ = load_config()
    try:
        if task == "type":
            _type(drafts.read(path).text, pane, config)
        else:
            _wait_past_dialogs(pane, config)
    except OrbitError as error:
        print(error)
        return 1
    os.unlink(path)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
