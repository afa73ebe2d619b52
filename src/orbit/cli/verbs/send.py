"""Type a prompt into an idle session, and confirm that its agent received all of it.

Nothing is typed while the session is working, shows a dialog, or has a draft in its input.
"""

from argparse import ArgumentParser, Namespace

from orbit.cli.naming import add_id, named_session
from orbit.cli.output import print_json


def configure(parser: ArgumentParser) -> None:
    add_id(parser)
    add = parser.add_argument
    add("text", nargs="+", metavar="TEXT", help="the prompt; - reads it from standard input")
    add("--json", action="store_true", help="print the session's row once it has the prompt")


def run(arguments: Namespace) -> int:
    from orbit.actions.ready import current
    from orbit.actions.send import MAX_PROMPT_BYTES, check_prompt, send
    from orbit.cli.texts import text_from
    from orbit.sessions.wire import to_json

    text = check_prompt(text_from(arguments.text, MAX_PROMPT_BYTES))
    session, config = named_session(arguments)
    send(session, text, config)
    if arguments.json:
        print_json(to_json(current(session, config)))
    return 0
