"""Snapshots of every session: one now, or a stream of them as things change."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar

from orbit import processes
from orbit.agents.contract.store import store
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.files import Stamp, stamp
from orbit.model import DORMANT, Session, Snapshot, State
from orbit.sessions.evidence import Look, open_sources
from orbit.sessions.index.catalogue import Catalogue
from orbit.sessions.signals import Signals

if TYPE_CHECKING:
    from threading import Event

T = TypeVar("T")
Choice = Callable[[sqlite3.Connection], Iterable[str]]

# A tick only stats the files of open sessions. It is quicker while one of them is at work.
BUSY_TICK = 0.1
QUIET_TICK = 0.2
# For what no file shows: a zombie, or a stale lock taken again.
LOOK_SECONDS = 4.0
# Between sweeps, only the stores' folders and newest transcripts are checked for change.
GLANCE_SECONDS = 2.0
GLANCED_SESSIONS = 20
SWEEP_SECONDS = 30.0


class Monitor:
    """Use it from one thread, in a `with` block. Only `peek`, `wake` and `stop` suit others."""

    def __init__(
        self,
        config: Config,
        *,
        live_only: bool = False,
        states_only: bool = False,
        named: Sequence[str] = (),
        streaming: bool = False,
        hosts: bool = False,
        without: tuple[str, ...] = (),
        only: Choice | None = None,
    ) -> None:
        """`live_only` skips the stores and lists only the rows that other evidence names, so its
        cost does not grow with history. It also lists the indexed sessions whose ids are `named`.
        With `states_only`, a row's other fields may be old.
        `hosts` adds other machines' sessions. `without` leaves out those sources of evidence.
        `only` picks from the index the dormant sessions to list."""
        self.catalogue = Catalogue()
        self._only = only
        self._live_only, self._states_only, self._named = live_only, states_only, named
        self._evidence = config, streaming, without if hosts else (*without, "hosts")
        self._watched: dict[str, Stamp | None] = {}
        self._glanced: dict[str, Stamp | None] = {}
        self._pids: set[int] = set()
        # For these, a zombie is worth the dearer check: it would leave a false alarm standing.
        self._blocked: set[int] = set()
        self._provisional = False
        self._alarm: Event | None = None
        self._sweep_wanted = False
        self._stopped = False

    def __enter__(self) -> "Monitor":
        self._signals = Signals()
        self._sources = open_sources(*self._evidence)
        return self

    def __exit__(self, *_: object) -> None:
        self.catalogue.close()
        self._signals.close()
        for source in self._sources:
            source.close()
        self.catalogue.database.close()

    def snapshot(self, sweep: bool = True, wait: bool = True) -> Snapshot:
        """Without `sweep`, dormant sessions are as the index last saw them. Without `wait`, a
        large backlog is indexed in the background and the snapshot says how far that is."""
        database = self.catalogue.database
        generation = database.generation

        def take() -> Snapshot:
            rebuilt = database.generation != generation
            if (sweep or rebuilt) and not self._live_only:
                self.catalogue.update_all(wait)
            return self._look()

        return self._guarded(take)

    def query(self, ask: Callable[[sqlite3.Connection], T]) -> T:
        """Ask the index something, in the monitor's own thread. A damaged one is rebuilt first."""
        generation = self.catalogue.database.generation

        def answer() -> T:
            if self.catalogue.database.generation != generation:
                self.catalogue.update_all()
            return ask(self.catalogue.db)

        return self._guarded(answer)

    def peek(self, ask: Callable[[sqlite3.Connection], T], default: T) -> T:
        """As `query`, from any other thread. Damage gives `default`, and the stream mends it."""
        try:
            return ask(self.catalogue.db)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) in (None, sqlite3.SQLITE_CORRUPT):
                self.catalogue.database.recover(error, again=False)
                self.wake(sweep=True)
            return default

    def stream(self) -> Iterator[Snapshot]:
        """A snapshot at once, then another whenever anything differs, until `stop`."""
        from threading import Event

        alarm = self._alarm = Event()
        last = self.snapshot(sweep=False)
        if not last.sessions and not self._live_only:
            # That there are none is not known until the stores have been swept.
            last = last._replace(progress=0)
        yield last
        looked = glanced = time.monotonic()
        swept = float("-inf")
        while not self._stopped:
            now = time.monotonic()
            sweep = self._sweep_wanted or now - swept > SWEEP_SECONDS or last.progress is not None
            if not sweep and now - glanced > GLANCE_SECONDS:
                glanced, sweep = now, _differs(self._glanced)
            sweep = sweep and not self._live_only
            if self._stirred() or sweep or alarm.is_set() or now - looked > LOOK_SECONDS:
                alarm.clear()
                self._sweep_wanted = False
                self.catalogue.progress()
                snapshot, looked = self.snapshot(sweep, wait=False), now
                if sweep:
                    swept = now
                    self._plan_glance(snapshot)
                if snapshot != last:
                    yield (last := snapshot)
            busy = self._provisional or _any_working(last)
            alarm.wait(BUSY_TICK if busy else QUIET_TICK)

    def quiet_for(self) -> float:
        """Seconds since the last change to any file that the last snapshot rests on."""
        changes = [found[1] for found in map(stamp, self._watched) if found]
        return max(0, time.time() - max(changes, default=0) / 1e9)

    def wake(self, sweep: bool = False) -> None:
        """Have the stream look now."""
        self._sweep_wanted |= sweep
        if self._alarm:
            self._alarm.set()

    def stop(self) -> None:
        self._stopped = True
        self.wake()

    def _guarded(self, work: Callable[[], T]) -> T:
        database = self.catalogue.database
        database.follow()
        for again in (False, True):
            try:
                return work()
            except sqlite3.Error as error:
                self.catalogue.close()
                database.recover(error, again)
        return work()

    def _stirred(self) -> bool:
        news = [self._signals.stirred(), *(source.stirred() for source in self._sources)]
        ended = not all(map(processes.exists, self._pids)) or not all(
            map(processes.find, self._blocked)
        )
        return self._provisional or any(news) or ended or _differs(self._watched)

    def _plan_glance(self, snapshot: Snapshot) -> None:
        dormant = (row.path for row in snapshot.sessions if row.status is DORMANT and not row.host)
        newest = [path for path, _ in zip(dormant, range(GLANCED_SESSIONS), strict=False)]
        self._glanced = {path: stamp(path) for path in self.catalogue.walk.watched + newest}

    def _indexed(self, session_id: str) -> Session | None:
        """Its row, if the transcript that the index knows of is still there."""
        row = self.catalogue.row(session_id)
        # The index may be from a time when the store was somewhere else.
        if not (row and row.path.startswith(store(row.agent).root())):
            return None
        if not (self._states_only and stamp(row.path)):
            self.catalogue.update_session(row.agent, session_id, (row.path,))
            row = self.catalogue.row(session_id)
        return row if row and row.path else None

    def _look(self) -> Snapshot:
        # Stamps are taken before anything is read, so a change made meanwhile is seen next tick.
        before = {path: stamp(path) for path in self._watched}
        look = Look(self.catalogue, time.time(), {}, self._states_only)
        self._signals.gather(look)
        if self._only:
            look.rows = self.catalogue.rows_of(self._only(self.catalogue.db))
        elif not self._live_only:
            look.rows = dict(self.catalogue.rows())
        look.rows |= {each: row for each in self._named if (row := self._indexed(each))}
        self._signals.amend(look)
        for source in self._sources:
            try:
                source.amend(look)
            except OrbitError as error:
                look.warnings.append(str(error))
        # A path that is new here has no earlier stamp, which makes the next tick look again.
        self._watched = {path: before.get(path, (-1, -1, -1)) for path in look.watch}
        self._pids, self._provisional = look.pids, look.provisional
        waiting = (row.status for row in look.active() if row.status.reason and not row.host)
        self._blocked = {status.pid for status in waiting if status.pid and status.pid in look.pids}
        warnings = (*self.catalogue.problems(), *look.warnings)
        return Snapshot(in_order(list(look.rows.values())), warnings, self.catalogue.progress())


def _differs(stamps: dict[str, Stamp | None]) -> bool:
    return any(stamp(path) != known for path, known in stamps.items())


def _any_working(snapshot: Snapshot) -> bool:
    for row in snapshot.sessions:
        if row.status.state is not State.NEEDS_ATTENTION:
            return row.status.state is State.WORKING
    return False


_RANKS = {state: rank for rank, state in enumerate(State)}


def in_order(rows: list[Session]) -> tuple[Session, ...]:
    """Blocked first, the longest wait on top; then live; then newest."""
    rows.sort(key=attrgetter("modified"), reverse=True)
    # Looking up an enum's member costs more than the rest of a test.
    idle = State.IDLE
    active = [row for row in rows if row.status.state is not idle]
    active.sort(
        key=lambda row: (
            _RANKS[row.status.state],
            (row.status.since or row.modified) if row.status.state is State.NEEDS_ATTENTION else 0,
        )
    )
    return (*active, *[row for row in rows if row.status.state is idle])


def take_snapshot(config: Config, *, live_only: bool = False, hosts: bool = False) -> Snapshot:
    with Monitor(config, live_only=live_only, hosts=hosts) as monitor:
        return monitor.snapshot()
