"""Speak to the broker as one of the wave's agents. `.git-paw/scripts/broker.sh` runs this."""

from argparse import ArgumentParser, Namespace

from orbit.cli.wave.arguments import listed, whole_number
from orbit.text import plain


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--agent", metavar="ID", help="who is speaking (default: this worktree's)")
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB", prog=parser.prog)

    verb = verbs.add_parser("status", help="say that you are working, and on what")
    verb.add_argument("message")
    verb.add_argument("--activity", metavar="PHRASE", help="what you are doing right now")

    verb = verbs.add_parser("artifact", help="say that you are done, where there is no commit")
    verb.add_argument("--exports", type=listed, default=[], metavar="A,B")
    verb.add_argument("--files", type=listed, default=[], metavar="A,B")

    verb = verbs.add_parser("blocked", help="say what you need, and who can give it")
    verb.add_argument("needs")
    verb.add_argument("on", metavar="from")

    verb = verbs.add_parser("question", help="ask the orchestrator")
    verb.add_argument("text")

    verb = verbs.add_parser("intent", help="claim the files that you are about to edit")
    verb.add_argument("summary")
    verb.add_argument("files", type=listed, help="paths, with commas between them")
    verb.add_argument("ttl", type=whole_number, nargs="?", help="seconds (default: 900)")
    verb.add_argument(
        "--region",
        action="append",
        default=[],
        metavar="PATH#KIND=VALUE",
        help="only part of a file: function=NAME, class=NAME, block=ANCHOR or range=START-END",
    )

    verb = verbs.add_parser("poll", help="print your inbox, then the cursor for the next time")
    verb.add_argument("since", type=whole_number, nargs="?", default=0)


def run(arguments: Namespace) -> int:
    import json

    from orbit.cli.wave.cursor import print_cursor
    from orbit.wave.broker import messages, regions
    from orbit.wave.talk.caller import agent

    caller = agent(arguments.agent)
    name = caller.name
    match arguments.verb:
        case "status":
            caller.send(
                messages.status(name, message=arguments.message, activity=arguments.activity)
            )
        case "artifact":
            caller.send(messages.artifact(name, "done", arguments.files, arguments.exports))
        case "blocked":
            caller.send(messages.blocked(name, arguments.needs, caller.address(arguments.on)))
        case "question":
            caller.send(messages.question(name, arguments.text))
        case "intent":
            files = regions.claims(arguments.files, arguments.region)
            seconds = messages.INTENT_SECONDS if arguments.ttl is None else arguments.ttl
            for warning in caller.claim(arguments.summary, files, seconds):
                print(plain(warning))
        case "poll":
            page = caller.inbox(arguments.since)
            for message in page.messages:
                print(plain(json.dumps(message, ensure_ascii=False)))
            print_cursor(page)
    return 0
