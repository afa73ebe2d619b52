"""Headless runs: one small document each, kept until the run is taken over or dismissed."""

import contextlib
import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from orbit import paths, processes
from orbit.errors import OrbitError
from orbit.files import names_in, stamp
from orbit.model import Reason
from orbit.records import documents

VERSION = 1
# Holds the run's id in all that the run starts, and so finds what has outlived its runner.
MARK = "ORBIT_DISPATCH"
RUNNER_DIED = "the runner died before the task was done"
# "stopped" waits for an approval or an answer. "cancelled" is the user's own doing.
RunStatus = Literal["running", "finished", "stopped", "failed", "timed out", "cancelled"]


class Run(NamedTuple):
    id: str
    agent: str
    cwd: str
    # The start of the task. The log has all of it.
    prompt: str
    started: float
    # The process that answers for the run: the orbit that starts it, and then the runner.
    pid: int
    pid_born: str
    # Empty until the agent names it.
    session: str = ""
    pane: str = ""
    # The agent has started and opened the session.
    accepted: bool = False
    status: RunStatus = "running"
    activity: str = ""
    # What it stopped to ask.
    reason: Reason | None = None
    pending: str = ""
    error: str = ""
    ended: float = 0.0
    transcript: str = ""
    # The transcript's size when the run ended. If it changes, someone has carried on.
    size: int | None = None

    @property
    def key(self) -> str:
        """The id of its row."""
        return self.session or self.id

    def owner_lives(self) -> bool:
        return bool(self.pid_born) and birth_of(self.pid) == self.pid_born

    def ending(self, status: RunStatus, now: float, error: str = "") -> "Run":
        found = stamp(self.transcript)
        return self._replace(status=status, ended=now, error=error, size=found and found[0])


def birth_of(pid: int) -> str:
    """What tells this process from a later one with its pid. Empty if it has ended."""
    process = processes.find(pid)
    return (process.start_ticks or repr(process.started)) if process else ""


def folder() -> str:
    return paths.state("dispatch", "runs")


def _document(run_id: str) -> str:
    return os.path.join(folder(), f"{run_id}.json")


def log_path(key: str) -> str:
    return paths.state("dispatch", f"{os.path.basename(key)}.log")


def save(run: Run) -> None:
    documents.write(_document(run.id), VERSION, run._asdict())


def load(run_id: str) -> Run | None:
    document = documents.read(_document(run_id), VERSION)
    try:
        return Run(**document) if document else None
    except TypeError:
        raise OrbitError(f"{_document(run_id)} is damaged; move it away") from None


def load_all(problems: list[str] | None = None) -> list[Run]:
    """Oldest first. A damaged record costs only itself, and is named in `problems`."""
    runs = []
    for name in names_in(folder()):
        try:
            if name.endswith(".json") and (run := load(name.removesuffix(".json"))):
                runs.append(run)
        except OrbitError as error:
            if problems is not None:
                problems.append(str(error))
    return sorted(runs, key=lambda run: run.started)


def runs_of(key: str) -> list[Run]:
    return [run for run in load_all() if key in (run.id, run.session)]


def forget(run: Run) -> None:
    with contextlib.suppress(OSError):
        os.unlink(_document(run.id))


@contextlib.contextmanager
def starting() -> Iterator[None]:
    """Held while a run is started, so that two cannot claim one session, and so that nobody
    acts on its record before the runner's pid is in it."""
    with documents.turn_at(paths.state("dispatch", "starts")):
        yield
