"""Stop a session's agent. Its transcript is kept, so it can be resumed."""

from argparse import ArgumentParser, Namespace

from orbit.cli import naming
from orbit.cli.output import print_json


def configure(parser: ArgumentParser) -> None:
    naming.add_id(parser)
    parser.add_argument(
        "--force",
        action="store_true",
        help="also if it runs in another terminal, or its shell runs a job of yours",
    )
    parser.add_argument("--json", action="store_true", help="print its row once it has stopped")


def run(arguments: Namespace) -> int:
    from orbit.actions.kill import kill
    from orbit.actions.ready import current
    from orbit.sessions.wire import to_json

    session, config = naming.named_session(arguments, states_only=True)
    kill(session, config, force=arguments.force, is_fresh=True)
    if arguments.json:
        print_json(to_json(current(session, config)))
    return 0
