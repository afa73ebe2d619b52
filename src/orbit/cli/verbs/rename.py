"""Give a session a title of your own, in orbit only"""

from argparse import ArgumentParser, Namespace

from orbit.cli.naming import add_id, named_session


def configure(parser: ArgumentParser) -> None:
    add_id(parser)
    parser.add_argument("title", nargs="+", metavar="TITLE", help='"" brings back the old one')


def run(arguments: Namespace) -> int:
    from orbit.actions.mark import rename

    rename(named_session(arguments)[0], " ".join(arguments.title))
    return 0
