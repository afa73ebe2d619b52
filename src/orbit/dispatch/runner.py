"""See one task through: start the agent, narrate its work, and record how it ended."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import termios
import time

from orbit.agents import named
from orbit.agents.contract.headless import Closed, Failed, Message, Narration, Task, headless
from orbit.config.settings import Dispatching
from orbit.dispatch.child import Child, Signalled, TimedOut
from orbit.dispatch.narration import Narrator
from orbit.errors import OrbitError
from orbit.model import Reason
from orbit.records import aliases, dispatches
from orbit.records.dispatches import Run, RunStatus
from orbit.termination import end_descendants
from orbit.text import one_line
from orbit.tmux import handoff

# How long an agent gets to close its turn and leave, once there is nothing more for it to do.
GRACE = 5.0
_STYLING = re.compile(r"\x1b\[[0-9;]*m")


def main(path: str) -> None:
    parcel = handoff.read(path)
    handoff.discard(path)
    handoff.adopt(parcel["environment"])
    # The pane starts Python without site-packages, which reading a transcript needs.
    sys.path += parcel["site"]
    with dispatches.starting():
        run = dispatches.load(parcel["run"])
    if run and run.pid == os.getpid():
        _take_keys()
        settings = Dispatching(*parcel["settings"])
        task = Task(parcel["prompt"], run.cwd, run.session, parcel["follow_up"], settings)
        Runner(run, task, parcel["command"]).see_through()


class Runner:
    """It is the `Line` that the agent's module talks through."""

    def __init__(self, run: Run, task: Task, command: list[str]) -> None:
        self._run = run
        self._task = task
        self._command = command
        self._agent = headless(run.agent)
        self._narrator = Narrator()
        self._child: Child

    def see_through(self) -> None:
        self._narrator.say("task", self._task.prompt)
        status, error = self._outcome()
        if self._run.reason and status != "cancelled":
            status, error = "stopped", ""
        if status != "finished":
            end_descendants(os.getpid())
        error = self._too_old() or error if status == "failed" else error
        self._narrator.keep_in(dispatches.log_path(self._run.key))
        if status == "stopped":
            self._narrator.say("attention", f"stopped to ask you: {self._run.pending}")
        else:
            kind = "attention" if error else "end"
            self._narrator.say(kind, f"failed: {error}" if status == "failed" else error or status)
        dispatches.save(self._run.ending(status, time.time(), error))

    def _outcome(self) -> tuple[RunStatus, str]:
        argv = [*self._command, *self._agent.arguments(self._task)]
        timeout = self._task.settings.timeout
        environment = os.environ | self._agent.ENVIRONMENT | {dispatches.MARK: self._run.id}
        try:
            os.chdir(self._task.cwd)
            self._child = Child(argv, environment, timeout or float("inf"))
        except OSError as error:
            return "failed", f"cannot run {argv[0]}: {error.strerror}: {error.filename}"
        try:
            try:
                self._agent.converse(self, self._task)
            except Failed as error:
                self.drain()
                return "failed", str(error)
            self.drain()
        except Closed:
            return "failed", self._last_words()
        except TimedOut:
            return "timed out", f"timed out after {timeout:g} s; see dispatch.timeout"
        except Signalled as stop:
            if stop.args[0] == signal.SIGINT:
                return "cancelled", ""
            if stop.args[0] == signal.SIGHUP:
                return "failed", "its pane was closed before the task was done"
            return "failed", f"the runner was ended by {stop.args[0].name}"
        except (LookupError, TypeError, AttributeError) as error:
            return "failed", f"{self._run.agent} sent an event that orbit cannot read: {error!r}"
        except (OrbitError, OSError) as error:
            return "failed", str(error)
        return "finished", ""

    def send(self, message: Message) -> None:
        self._child.send(message)

    def receive(self) -> Message:
        return self._child.receive()

    def is_quiet_for(self, seconds: float) -> bool:
        return self._child.is_quiet_for(seconds)

    def drain(self) -> None:
        self._child.hang_up()
        self._child.deadline = time.monotonic() + GRACE
        with contextlib.suppress(Closed, TimedOut):
            while True:
                self.receive()
        if self._child.exit_code(patience=1) is None:
            end_descendants(os.getpid())

    def opened(self, session_id: str, transcript: str) -> None:
        if self._run.accepted:
            return
        aliases.add(self._run.id, session_id)
        self._update(self._run._replace(session=session_id, transcript=transcript, accepted=True))
        self._narrator.keep_in(dispatches.log_path(session_id))
        for earlier in dispatches.runs_of(session_id):
            if earlier.id != self._run.id:
                dispatches.forget(earlier)

    def narrate(self, kind: Narration, text: str) -> None:
        if text.strip() and not self._run.reason:
            self._narrator.say(kind, text)
            self._update(self._run._replace(activity=one_line(text)))

    def hand_over(self, reason: Reason, text: str) -> None:
        if self._run.reason:
            self._narrator.say("attention", f"it also asked: {text}")
        else:
            self._run = self._run._replace(reason=reason, pending=text)
            self._child.deadline = time.monotonic() + GRACE

    def _update(self, run: Run) -> None:
        self._run = run
        dispatches.save(run)

    def _last_words(self) -> str:
        code = self._child.exit_code(patience=1)
        how = f"was ended by signal {-code}" if code and code < 0 else f"exited with code {code}"
        said = _STYLING.sub("", self._child.complaint.decode(errors="replace")).strip()
        if said:
            self._narrator.say("note", said)
        early = f"{self._run.agent} {how} before the task was done"
        # A stack trace buries the message.
        lines = said.splitlines()
        errors = [line for line in lines if re.match(r"\W*\w*error\b", line, re.IGNORECASE)]
        return f"{early}: {one_line((errors or lines)[-1], 600)}" if said else early

    def _too_old(self) -> str:
        """Asked only when the agent never got going, as asking costs a second start-up."""
        if self._run.accepted:
            return ""
        try:
            ask = [*self._command, "--version"]
            reply = subprocess.run(ask, input=b"", capture_output=True, timeout=20).stdout
        except (OSError, subprocess.TimeoutExpired):
            return ""
        found = re.search(r"(\d+)\.(\d+)\.(\d+)", reply.decode(errors="replace"))
        if not found or tuple(map(int, found.groups())) >= self._agent.OLDEST:
            return ""
        label, oldest = named(self._run.agent).label, ".".join(map(str, self._agent.OLDEST))
        return f"{label} {found[0]} is too old to dispatch to; update it to {oldest} or later"


def _take_keys() -> None:
    """Keys typed at the pane do nothing, except Ctrl+C, which reaches the runner alone."""
    with contextlib.suppress(termios.error):
        settings = termios.tcgetattr(0)
        settings[0] &= ~termios.IXON
        settings[3] &= ~(termios.ISIG | termios.ICANON | termios.ECHO)
        termios.tcsetattr(0, termios.TCSANOW, settings)
