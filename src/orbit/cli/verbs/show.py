"""Print a conversation as Markdown, without resuming it"""

from argparse import ArgumentParser, Namespace

from orbit.cli.naming import add_id, named_conversation
from orbit.cli.output import print_json


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_id(parser)
    add("--tools", action="store_true", help="include each tool call's input and output")
    add("--json", action="store_true", help="print the row, with its entries, as JSON")


def run(arguments: Namespace) -> int:
    from orbit.sessions.conversation import entries, sources_of
    from orbit.sessions.export import as_json, as_markdown
    from orbit.sessions.wire import to_json

    session, _, sources = named_conversation(arguments, sources_of)
    conversation = entries(sources)
    if arguments.json:
        listed = [as_json(entry, arguments.tools) for entry in conversation]
        print_json(to_json(session) | {"entries": listed})
    else:
        for piece in as_markdown(session, conversation, arguments.tools):
            print(piece)
    return 0
