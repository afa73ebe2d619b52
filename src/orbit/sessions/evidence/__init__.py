"""What amends the rows after the agents' own files and signals have had their say.

Each module named in SOURCES has a class `Source`, which subclasses `Evidence`.
"""

from importlib import import_module

from orbit.agents.contract.live import Signal
from orbit.config.settings import Config
from orbit.model import DORMANT, Session, Status
from orbit.sessions.index.catalogue import Catalogue
from orbit.sessions.index.details import Details, details_of

# In order: each sees the rows as the ones before it left them.
SOURCES = (
    "panes",
    "dispatches",
    "waves",
    "calls",
    "unread",
    "collisions",
    "marks",
    "hosts",
)


class Look:
    """One pass over the evidence."""

    def __init__(
        self, catalogue: Catalogue, now: float, rows: dict[str, Session], states_only: bool = False
    ) -> None:
        self.catalogue = catalogue
        self.now = now
        # A row's other fields may be old, so what no state depends on need not be indexed.
        self.states_only = states_only
        # By `Session.key`. Where only live sessions were asked for, the others are missing.
        self.rows = rows
        # The agents' own signals, by session id, with the agent's name.
        self.signals: dict[str, tuple[str, Signal]] = {}
        # Paths and processes whose change or end calls for another look.
        self.watch: set[str] = set()
        self.pids: set[int] = set()
        # Set to look again on the next tick whatever happens.
        self.provisional = False
        self.warnings: list[str] = []

    def row(self, session_id: str) -> Session | None:
        return self.rows.get(session_id) or self.catalogue.row(session_id)

    def active(self) -> list[Session]:
        """The rows that any evidence has given a status: few, however long history is."""
        return [row for row in self.rows.values() if row.status is not DORMANT]

    def details(self, session_id: str) -> Details:
        return details_of(self.catalogue.db, session_id)

    def set_status(self, blank: Session, status: Status) -> None:
        """Give a session this status. `blank` fills in for a transcript that is not there yet."""
        row = self.row(blank.id) or blank
        self.rows[blank.id] = row._replace(
            title=row.title or blank.title,
            cwd=row.cwd or blank.cwd,
            modified=row.modified or blank.modified,
            status=status,
        )


class Evidence:
    def __init__(self, config: Config, streaming: bool) -> None:
        """`streaming`: it will be asked again and again, so a connection is worth keeping."""
        self.config = config
        self.streaming = streaming

    def amend(self, look: Look) -> None:
        """Change `look.rows`. An OrbitError becomes a warning."""
        raise NotImplementedError

    def stirred(self) -> bool:
        """Whether there is news that no watched path shows. Asked on every tick."""
        return False

    def close(self) -> None:
        pass


def open_sources(config: Config, streaming: bool, without: tuple[str, ...]) -> list[Evidence]:
    modules = [import_module(f"{__name__}.{name}") for name in SOURCES if name not in without]
    return [module.Source(config, streaming) for module in modules]
