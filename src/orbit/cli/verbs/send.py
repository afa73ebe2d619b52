"""Type a prompt into an idle session, and confirm that its agent received all of it

Nothing is typed while the session is working, shows a dialog, or has a draft in its input.
"""

from argparse import ArgumentParser, Namespace

from orbit.cli.output import print_json, warn_all


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("id", metavar="ID", help="the session's id, or the start of it")
    add("text", nargs="+", metavar="TEXT", help="the prompt; - reads it from standard input")
    add("--json", action="store_true", help="print the session's row once it has the prompt")


def run(arguments: Namespace) -> int:
    from orbit.actions.ready import current
    from orbit.actions.send import MAX_PROMPT_BYTES, check_prompt, send
    from orbit.cli.texts import text_from
    from orbit.config.load import load_config
    from orbit.sessions.lookup import find_session
    from orbit.sessions.monitor import take_snapshot
    from orbit.sessions.wire import to_json

    text = check_prompt(text_from(arguments.text, MAX_PROMPT_BYTES))
    config, warnings = load_config()
    warn_all(warnings)
    session = find_session(take_snapshot(config).sessions, arguments.id)
    send(session, text, config)
    if arguments.json:
        print_json(to_json(current(session, config)))
    return 0
