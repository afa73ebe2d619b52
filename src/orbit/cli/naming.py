"""The ID argument of a verb that acts on one session."""

from argparse import ArgumentParser, Namespace

from orbit.cli.output import warn_all
from orbit.config.load import load_config
from orbit.config.settings import Config
from orbit.model import Session


def add_id(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the session's id, or the start of it")


def named_session(arguments: Namespace) -> tuple[Session, Config]:
    from orbit.sessions.lookup import find_session
    from orbit.sessions.monitor import take_snapshot

    config, warnings = load_config()
    warn_all(warnings)
    return find_session(take_snapshot(config).sessions, arguments.id), config
