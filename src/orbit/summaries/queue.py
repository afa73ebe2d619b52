"""Summarise many sessions in the background, a few at a time."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from threading import Event, Lock, Thread, current_thread
from typing import NamedTuple

from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.sessions.search.prose import Message
from orbit.summaries.asking import Cancelled
from orbit.summaries.summarise import summarise

# Each job is a whole agent process: more at once only makes each one slower.
AT_ONCE = 2
# An agent that fails this often in a row is logged out or offline, and its other jobs are dropped.
MAX_FAILURES = 3


class Outcome(NamedTuple):
    session: Session
    error: str | None = None


class SummaryQueue:
    """Its methods suit any thread. `on_change` is called from a worker's."""

    def __init__(
        self,
        config: Config,
        messages_of: Callable[[Session], Sequence[Message]],
        on_change: Callable[[Outcome | None], object],
    ) -> None:
        self._config, self._messages_of, self._on_change = config, messages_of, on_change
        self._lock = Lock()
        self._waiting: deque[Session] = deque()
        self._running: dict[str, Event] = {}
        self._workers: list[Thread] = []
        self._streaks: Counter[str] = Counter()
        # The cause of each session's last failure, until it is queued again.
        self.errors: dict[str, str] = {}

    def __len__(self) -> int:
        with self._lock:
            return len(self._waiting) + len(self._running)

    def is_running(self, session_id: str) -> bool:
        return session_id in self._running

    def is_waiting(self, session_id: str) -> bool:
        with self._lock:
            return any(session.id == session_id for session in self._waiting)

    def add(self, sessions: Iterable[Session], first: bool = False) -> int:
        """Returns how many were not in hand already. With `first`, they go ahead of the rest."""
        with self._lock:
            wanted = {row.id: row for row in sessions if row.id not in self._running}
            waiting = {row.id: row for row in self._waiting}
            self._waiting = deque((wanted | waiting if first else waiting | wanted).values())
            self._streaks.clear()
            for session_id in wanted:
                self.errors.pop(session_id, None)
            while len(self._workers) < min(AT_ONCE, len(self._waiting) + len(self._running)):
                self._workers.append(worker := Thread(target=self._work, daemon=True))
                worker.start()
            return len(wanted.keys() - waiting.keys())

    def cancel(self) -> int:
        """Drop the waiting jobs and end the running ones. Returns how many there were."""
        with self._lock:
            count = len(self._waiting) + len(self._running)
            self._waiting.clear()
            for session_id, cancel in self._running.items():
                self.errors[session_id] = "cancelled"
                cancel.set()
            return count

    def close(self) -> None:
        """Cancel, and wait until no CLI is left running."""
        self.cancel()
        for worker in list(self._workers):
            worker.join()

    def _work(self) -> None:
        while job := self._take():
            self._on_change(None)
            self._on_change(self._run(*job))

    def _take(self) -> tuple[Session, Event] | None:
        with self._lock:
            if not self._waiting:
                self._workers.remove(current_thread())
                return None
            session = self._waiting.popleft()
            cancel = self._running[session.id] = Event()
            return session, cancel

    def _run(self, session: Session, cancel: Event) -> Outcome | None:
        try:
            summarise(session, self._messages_of(session), self._config, cancel)
        except Cancelled:
            return None
        except (OrbitError, OSError) as error:
            return self._failed(session, str(error))
        else:
            self._streaks[session.agent] = 0
            self.errors.pop(session.id, None)
            return Outcome(session)
        finally:
            with self._lock:
                del self._running[session.id]

    def _failed(self, session: Session, cause: str) -> Outcome:
        with self._lock:
            self.errors[session.id] = cause
            self._streaks[session.agent] += 1
            if self._streaks[session.agent] >= MAX_FAILURES:
                self._waiting = deque(row for row in self._waiting if row.agent != session.agent)
            return Outcome(session, cause)
