"""Look at a worktree as soon as anything in it changes, and leave it alone otherwise."""

import asyncio
import itertools
import os
import threading
import time
from typing import Any, NamedTuple

from watchfiles import watch

from orbit.errors import OrbitError
from orbit.git.layout import checkout_at
from orbit.wave.broker import looks
from orbit.wave.broker.publish import publishing
from orbit.wave.host.hub import Hub

# A build can write without pause. Looks at one worktree are at least this far apart.
_REST_SECONDS = 0.4
# Where the system gives no events, as when it has run out of inotify watches.
_POLL_SECONDS = 2
# Events can be lost, so one worktree after another is looked at anyway.
ROUND_SECONDS = 60
_GIT_PROCESSES = 3
_LISTENING: dict[str, Any] = {
    "watch_filter": None,
    "step": 100,
    "debounce": 200,
    "rust_timeout": 500,
    "yield_on_timeout": True,
    "raise_interrupt": False,
    "ignore_permission_denied": True,
    # On WSL it would otherwise stat every file three times a second.
    "force_polling": False,
}


class _Job(NamedTuple):
    # The working tree, and its git folder, where a commit shows.
    folders: tuple[str, str]
    due: asyncio.Event
    task: asyncio.Task[None]


class Watcher:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._jobs: dict[str, _Job] = {}
        self._replaced = threading.Event()
        self._slots = asyncio.Semaphore(_GIT_PROCESSES)

    async def run(self) -> None:
        turns, next_round = itertools.count(), time.monotonic() + ROUND_SECONDS
        paths: dict[str, str] = {}
        async with asyncio.TaskGroup() as self._tasks:
            while True:
                worktrees = self._hub.journal.read().worktrees
                known, paths = paths, {name: one.path for name, one in worktrees.items()}
                is_round = time.monotonic() >= next_round
                if paths != known or is_round:
                    self._follow(paths)
                if is_round:
                    next_round = time.monotonic() + ROUND_SECONDS
                    if jobs := list(self._jobs.values()):
                        jobs[next(turns) % len(jobs)].due.set()
                await self._hub.news(0.1, next_round - time.monotonic())

    def _follow(self, paths: dict[str, str]) -> None:
        checkouts = {name: checkout_at(path) for name, path in paths.items()}
        wanted = {name: (one.top, one.git_dir) for name, one in checkouts.items() if one}
        if wanted == {name: job.folders for name, job in self._jobs.items()}:
            return
        for name, job in list(self._jobs.items()):
            if wanted.get(name) != job.folders:
                self._jobs.pop(name).task.cancel()
        for name in wanted.keys() - self._jobs.keys():
            due = asyncio.Event()
            due.set()
            self._jobs[name] = _Job(
                wanted[name], due, self._tasks.create_task(self._tend(name, due))
            )
        # A listener's folders are fixed, so a new one takes over.
        self._replaced.set()
        self._replaced = threading.Event()
        if self._jobs:
            self._tasks.create_task(self._listen(list(self._jobs.values()), self._replaced))

    async def _listen(self, jobs: list[_Job], replaced: threading.Event) -> None:
        loop = asyncio.get_running_loop()
        owners = {folder: job for job in jobs for folder in job.folders}

        def relay() -> None:
            # The first answer, even if empty, shows that the watches are in place. Whatever
            # changed while they were being set up raised no event.
            started = False
            for changes in watch(*owners, stop_event=replaced, **_LISTENING):
                touched = {_owner(path, owners) for _, path in changes} if started else jobs
                started = True
                for job in filter(None, touched):
                    loop.call_soon_threadsafe(job.due.set)

        try:
            await asyncio.to_thread(relay)
        except (OSError, RuntimeError) as error:
            self._hub.complain("no file events, so worktrees are polled", str(error))
            while not replaced.is_set():
                for job in jobs:
                    job.due.set()
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            replaced.set()

    async def _tend(self, name: str, due: asyncio.Event) -> None:
        while await due.wait():
            async with self._slots:
                due.clear()
                began = time.monotonic()
                failed = not await self._look(name)
                took = time.monotonic() - began
            if failed:
                due.set()
            await asyncio.sleep(_POLL_SECONDS if failed else max(_REST_SECONDS, took))

    async def _look(self, name: str) -> bool:
        """False if it is worth trying again."""
        journal = self._hub.journal
        try:
            if not (worktree := journal.read().worktrees.get(name)):
                return True
            if checkout_at(worktree.path):
                seen = await asyncio.to_thread(looks.look, worktree)
            else:
                seen = looks.Look([], worktree.head, worktree.reflog, [])
            with publishing(journal) as transaction:
                current = transaction.state.worktrees.get(name)
                if current and current.path == worktree.path:
                    looks.report(transaction, name, seen)
        except (OrbitError, OSError) as error:
            self._hub.complain(name, error)
            return False
        return True


def _owner(path: str, owners: dict[str, _Job]) -> _Job | None:
    while path not in owners and path != (parent := os.path.dirname(path)):
        path = parent
    return owners.get(path)
