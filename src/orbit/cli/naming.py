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


def named_session(arguments: Namespace) -> "tuple[Session, Config]":
    config = _config()
    return named_sessions([arguments.id], config)[0], config


def named_sessions(ids: Sequence[str], config: "Config") -> list[Session]:
    from orbit.records import aliases
    from orbit.sessions.monitor import take_snapshot

    # Scripts give the whole ids of live sessions, and for those no store need be swept.
    rows = take_snapshot(config, live_only=True).sessions
    live = {row.key for row in rows}
    if not all(each in live or aliases.follow(each) in live for each in ids):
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
