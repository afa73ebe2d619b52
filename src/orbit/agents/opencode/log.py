"""Follow OpenCode's log, the only place that says which process works on which session.

Every process appends to it, and marks its lines with a random `run` id.
"""

import os
import re
from contextlib import suppress
from datetime import datetime

from orbit import processes
from orbit.agents.opencode.store import data_folder
from orbit.agents.running import Instance
from orbit.files import names_in, open_regular

# How far back the first read goes.
TAIL_BYTES = 2 << 20
# Only at the start of a line: further on, a line can quote a command that an agent ran.
_LINE = rb"\ntimestamp=([\d-]+T[\d:.]+Z) level=\w+ run=(\w+)"
_EVENT = re.compile(
    _LINE + rb" message="
    rb"(?:(?:loop session\.id|created id)=(ses_\w+)( step=[1-9])?|asking id=per_"
    rb"|(\"creating instance\"))"
)
_RUN = re.compile(_LINE)


class Run:
    def __init__(self) -> None:
        self.began: float | None = None
        # When each of its sessions was last given a prompt; 0 if that is not known.
        self.sessions: dict[str, float] = {}
        # When it last asked for a permission.
        self.asked = 0.0


def path() -> str:
    return f"{data_folder()}/log/opencode.log"


class Log:
    def __init__(self) -> None:
        self._runs: dict[bytes, Run] = {}
        self._offset = 0
        self._owners: dict[int, Run] = {}

    def runs_of(self, instances: list[Instance]) -> dict[int, Run]:
        """By pid, for those that have logged anything. `instances` is oldest first."""
        try:
            self._read_on()
            owners = {each.pid: self._owners.get(each.pid) for each in instances}
            for instance in instances:
                owners[instance.pid] = owners[instance.pid] or self._find(instance, owners)
        except (OSError, ValueError):
            return {}
        self._owners = {pid: run for pid, run in owners.items() if run}
        return self._owners

    def _read_on(self) -> None:
        with open_regular(path()) as file:
            size = os.fstat(file.fileno()).st_size
            start = file.seek(max(self._offset if self._offset <= size else 0, size - TAIL_BYTES))
            data = file.read()
        whole = data.rfind(b"\n") + 1
        self._offset = start + whole
        for stamp, name, session, goes_on, began in _EVENT.findall(b"\n" + data[:whole]):
            run = self._runs.setdefault(name, Run())
            at = datetime.fromisoformat(stamp.decode()).timestamp()
            if goes_on:
                run.sessions.setdefault(session.decode(), 0)
            elif session:
                run.sessions[session.decode()] = at
            elif began:
                run.began = run.began or at
            else:
                run.asked = at

    def _find(self, instance: Instance, owners: dict[int, Run | None]) -> Run | None:
        if processes.HAS_PROC:
            name = _last_written_by(instance.pid)
            return self._runs.setdefault(name, Run()) if name else None
        # Elsewhere, runs are matched with processes in the order that they began.
        free = (run for run in self._runs.values() if run not in owners.values())
        return next((run for run in free if (run.began or 0) >= instance.started), None)


def _last_written_by(pid: int) -> bytes | None:
    """The run named in the line that ends where this process last wrote."""
    end, log = 0, os.path.realpath(path())
    for descriptor in names_in(f"/proc/{pid}/fd"):
        # It may close a file, or exit, at any point. That must not cost the others their runs.
        with suppress(OSError):
            if os.readlink(f"/proc/{pid}/fd/{descriptor}") == log:
                with open(f"/proc/{pid}/fdinfo/{descriptor}", encoding="ascii") as facts:
                    # pos:    1234
                    end = max(end, int(facts.readline().split()[1]))
    with open_regular(path()) as file:
        start = file.seek(max(0, end - (64 << 10)))
        lines = _RUN.findall(b"\n" + file.read(end - start))
    return lines[-1][1] if lines else None
