"""The ID argument of a verb that acts on one session."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from orbit.cli.output import warn_all
from orbit.model import Session, Snapshot
from orbit.sessions.lookup import find_session

if TYPE_CHECKING:
    from sqlite3 import Connection

    from orbit.config.settings import Config
    from orbit.sessions.monitor import Monitor

T = TypeVar("T")


def add_id(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the session's id, or the start of it")


def named_session(arguments: Namespace, **how: bool) -> "tuple[Session, Config]":
    """See `named_sessions` for `how`."""
    config = _config()
    return named_sessions([arguments.id], config, **how)[0], config


def named_sessions(
    ids: Sequence[str], config: "Config", *, sweep: bool = False, states_only: bool = False
) -> list[Session]:
    """`sweep` also finds the files that a session has gained. For `states_only`, see `Monitor`."""
    from orbit.records import aliases
    from orbit.sessions.monitor import Monitor, take_snapshot

    # Scripts give whole ids, and for those no store need be swept.
    whole = [each for each in ids if each.isascii()]
    with Monitor(config, live_only=True, states_only=states_only, named=whole) as monitor:
        rows = monitor.snapshot().sessions
    known = {row.key for row in rows}
    if sweep or not all(each in known or aliases.follow(each) in known for each in ids):
        rows = take_snapshot(config).sessions
    return [find_session(rows, prefix) for prefix in ids]


def named_conversation(
    arguments: Namespace, read: "Callable[[Connection, Session], T]"
) -> "tuple[Session, Config, T]":
    """As `named_session`, with what `read` finds in the index."""
    from orbit.sessions.report import report

    def answer(monitor: "Monitor", snapshot: Snapshot) -> tuple[Session, T]:
        session = find_session(snapshot.sessions, arguments.id)
        return session, monitor.query(lambda db: read(db, session))

    config = _config()
    session, found = report(config, answer)
    return session, config, found


def _config() -> "Config":
    from orbit.config.load import load_config

    config, warnings = load_config()
    warn_all(warnings)
    return config
