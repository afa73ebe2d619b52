"""Keep a session at the top of the dashboard, and keep a copy of its transcript"""

from argparse import ArgumentParser, Namespace

from orbit.cli.naming import add_id, named_session
from orbit.cli.output import warn


def configure(parser: ArgumentParser) -> None:
    add_id(parser)
    parser.add_argument("--undo", action="store_true", help="unpin it and delete the copy")
    parser.add_argument("--force", action="store_true", help="with --undo: even the only copy")


def run(arguments: Namespace) -> int:
    from orbit.actions.mark import pin, unpin

    session, config = named_session(arguments, sweep=True)
    if arguments.undo:
        unpin(session, arguments.force)
    elif not pin(session, config):
        warn(f"pinned, but {session.agent} has no file of this session's own to copy")
    return 0
