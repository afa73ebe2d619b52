"""Index a large backlog on several cores. Run as a module, this file is one worker.

Workers are started as new processes, as forking is unsafe beside threads. Each writes to the index
itself, and takes its next batch by reading a number from a pipe that they all share.
"""

import gc
import marshal
import os
import signal
import sys
from contextlib import suppress

from orbit.files import create_private
from orbit.sessions.index.database import Database
from orbit.sessions.index.indexing import index
from orbit.sessions.index.sweep import Job

# Starting a worker takes about as long as reading this much.
BYTES_PER_WORKER = 40 << 20
MAX_WORKERS = 6
SMALL_BATCH = 4 << 20
LARGE_BATCH = 24 << 20
# A file costs this much beyond its bytes.
FILE_BYTES = 50_000
# The numbers have to fit in the pipe before anyone reads them.
MAX_BATCHES = 2000


def weight(jobs: list[Job]) -> int:
    return sum(job.backlog + FILE_BYTES for job in jobs)


def is_large(jobs: list[Job]) -> bool:
    return weight(jobs) >= 2 * BYTES_PER_WORKER


def workers_for(jobs: list[Job]) -> int:
    """How many processes this much work can keep busy."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, min(cores, MAX_WORKERS, weight(jobs) // BYTES_PER_WORKER))


def batched(jobs: list[Job]) -> list[list[Job]]:
    """Newest first, so that the rows a user looks at are the first to appear.

    Each commit is dear, so batches are small only at the start, to show rows soon, and at the end,
    so that the workers finish together.
    """
    total = weight(jobs)
    least = max(SMALL_BATCH, total // MAX_BATCHES + 1)
    batches: list[list[Job]] = []
    room = done = 0
    for job in sorted(jobs, key=lambda job: -job.stamp[1] if job.stamp else float("-inf")):
        if room <= 0:
            batches.append([])
            room = max(least, min(LARGE_BATCH, done, (total - done) // 4))
        batches[-1].append(job)
        room -= job.backlog + FILE_BYTES
        done += job.backlog + FILE_BYTES
    return batches


def index_in_batches(database: Database, jobs: list[Job]) -> None:
    for batch in batched(jobs):
        index(database, batch)


class Backlog:
    """Batches that worker processes are reading. Whatever they fail at, a sweep finds again."""

    def __init__(
        self,
        database: Database,
        jobs: list[Job],
        workers: int,
        queue: tuple[int, int] | None = None,
        first: int | None = None,
    ) -> None:
        """`first` is the pid of a worker that already waits on the pipe `queue`."""
        self._database = database
        self._batches = batched(jobs)
        self._queue, filling = queue or os.pipe()
        os.write(filling, b"".join(number.to_bytes(2) for number in range(len(self._batches))))
        os.close(filling)
        self._workers = [first] if first else []
        with suppress(OSError):
            while len(self._workers) < workers:
                self._start_worker()

    def _start_worker(self) -> None:
        # tempfile takes as long to import as 10 MB take to read.
        path = f"{self._database.path}.{os.urandom(8).hex()}"
        with open(create_private(path), "r+b") as plan:
            os.unlink(path)
            plan.write(marshal.dumps([[tuple(job) for job in batch] for batch in self._batches]))
            plan.seek(0)
            streams = [
                (os.POSIX_SPAWN_DUP2, self._queue, 0),
                (os.POSIX_SPAWN_DUP2, plan.fileno(), 1),
                (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
            ]
            command = [sys.executable, "-P", "-m", __name__, self._database.path]
            self._workers.append(
                os.posix_spawn(sys.executable, command, os.environ, file_actions=streams)
            )

    def progress(self) -> float | None:
        """The share of the batches that have been taken; None once the workers are done."""
        import fcntl
        import termios

        self._workers = [pid for pid in self._workers if not os.waitpid(pid, os.WNOHANG)[0]]
        if not self._workers:
            return None
        waiting = int.from_bytes(
            fcntl.ioctl(self._queue, termios.FIONREAD, bytes(4)), sys.byteorder
        )
        return max(0, 1 - (waiting / 2 + len(self._workers)) / len(self._batches))

    def join(self) -> bool:
        """Work beside the workers, wait for them, and close. Returns whether all went well."""
        failures = 0
        try:
            work(self._database, self._batches, self._queue)
            while self._workers:
                failures += os.waitpid(self._workers.pop(), 0)[1] != 0
        finally:
            self.close()
        return not failures

    def close(self) -> None:
        for pid in self._workers:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        os.close(self._queue)


def work(database: Database, batches: list[list[Job]], queue: int) -> None:
    while number := os.read(queue, 2):
        index(database, batches[int.from_bytes(number)], in_haste=True)


if __name__ == "__main__":
    gc.set_threshold(50_000)
    # Standard input is the queue, and standard output's place is taken by the plan.
    with open(1, "rb", closefd=False) as plan_file:
        plan_batches = [[Job(*job) for job in batch] for batch in marshal.loads(plan_file.read())]
        work(Database(sys.argv[1]), plan_batches, 0)
    os._exit(0)
