"""Tell whether an agent has started a command, for agents that do not record approvals."""

from orbit import processes
from orbit.sessions.index.details import Call

# A process's start time is counted in hundredths, and the call is stamped as it is logged.
SLACK = 0.03


class CommandWatch:
    """Remembers its answers, as finding one reads the process table."""

    def __init__(self) -> None:
        self._started: set[tuple[int, float]] = set()
        self._asked: set[tuple[int, float]] = set()
        self._table = processes.Table()

    def has_started(self, pid: int, call: Call) -> bool:
        key = pid, call.at
        self._asked.add(key)
        if key not in self._started:
            below = self._table.descendants(pid)
            if any(process.started >= call.at - SLACK for process in below):
                self._started.add(key)
        return key in self._started

    def forget_closed_calls(self) -> None:
        self._started &= self._asked
        self._asked = set()
