"""Stop a session's agent. Its transcript is kept, so it can be resumed."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the session's id, or the start of it")
    parser.add_argument("--force", action="store_true", help="also if it runs in another terminal")
    parser.add_argument("--json", action="store_true", help="print its row once it has stopped")


def run(arguments: Namespace) -> int:
    from orbit.actions.kill import kill
    from orbit.actions.ready import current
    from orbit.cli.output import print_json, warn_all
    from orbit.config.load import load_config
    from orbit.sessions.lookup import find_session
    from orbit.sessions.monitor import take_snapshot
    from orbit.sessions.wire import to_json

    config, warnings = load_config()
    warn_all(warnings)
    session = find_session(take_snapshot(config).sessions, arguments.id)
    kill(session, config, elsewhere=arguments.force)
    if arguments.json:
        print_json(to_json(current(session, config)))
    return 0
