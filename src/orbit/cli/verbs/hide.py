"""Leave a session out of the dashboard's usual list"""

from argparse import ArgumentParser, Namespace

from orbit.cli.naming import add_id, named_session


def configure(parser: ArgumentParser) -> None:
    add_id(parser)
    parser.add_argument("--undo", action="store_true", help="show it again")


def run(arguments: Namespace) -> int:
    from orbit.actions.mark import hide

    hide(named_session(arguments)[0], not arguments.undo)
    return 0
