"""Find an agent's processes, for agents that write no record of which are running."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from orbit import processes

# A process this young may still become the agent, by an exec.
YOUNG = 10.0
# No process is taken to be starting for longer than this, whatever it has yet to write.
LONGEST_START = 60.0
BEFORE_EXEC = 1.0


class Instance(NamedTuple):
    pid: int
    started: float
    cwd: str
    arguments: list[str]

    @property
    def may_be_starting(self) -> bool:
        return time.time() - self.started < LONGEST_START

    def option(self, *names: str) -> str | None:
        """An option's value: empty if it has none, None if it was not given."""
        for word, following in zip(self.arguments, [*self.arguments[1:], ""], strict=True):
            name, equals, value = word.partition("=")
            if name in names:
                return value if equals else "" if following.startswith("-") else following
        return None


class Finder:
    """Remembers which processes are something else, so that asking again costs little."""

    def __init__(self, is_agent: Callable[[list[str]], bool]) -> None:
        self._is_agent = is_agent
        self._first_seen: dict[int, float] = {}
        self._found: set[int] = set()

    def instances(self) -> list[Instance]:
        """This user's, oldest first. Of a launcher and the agent that it runs, the agent."""
        now, before = time.monotonic(), self._first_seen
        self._first_seen = {pid: before.get(pid, now) for pid in processes.all_pids()}
        found = {}
        for pid, seen in self._first_seen.items():
            if pid in self._found or now - seen < YOUNG:
                arguments = processes.arguments(pid)
                if arguments and self._is_agent(arguments) and (process := processes.find(pid)):
                    found[pid] = process, arguments
        self._found = set(found)
        found = {pid: each for pid, each in found.items() if not _is_new_copy(each[0], found)}
        launchers = {process.parent for process, _ in found.values() if _wraps(process, found)}
        instances = [
            Instance(pid, process.started, cwd, arguments)
            for pid, (process, arguments) in found.items()
            if pid not in launchers and (cwd := processes.directory(pid))
        ]
        return sorted(instances, key=lambda instance: instance.started)


def _is_new_copy(
    child: processes.Process, found: dict[int, tuple[processes.Process, list[str]]]
) -> bool:
    """Between a fork and its exec, a command that the agent runs looks like the agent."""
    is_copy = child.parent in found and found[child.parent][1] == found[child.pid][1]
    return is_copy and time.time() - child.started < BEFORE_EXEC


def _wraps(child: processes.Process, found: dict[int, tuple[processes.Process, list[str]]]) -> bool:
    """Whether the child's parent only passed its arguments on."""
    if child.parent not in found:
        return False
    outer, inner = found[child.parent][1], found[child.pid][1]
    passed = outer[1 + (os.path.basename(outer[0]) == "node") :]
    return inner[len(inner) - len(passed) :] == passed
