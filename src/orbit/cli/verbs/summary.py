"""Print a short summary of a conversation

If the stored one is missing or behind, the session's own agent CLI writes a new one.
"""

import signal
import sys
from argparse import ArgumentParser, Namespace

from orbit.cli.naming import add_id, named_conversation
from orbit.cli.output import print_json, warn
from orbit.errors import OrbitError
from orbit.text import plain, plural, rfc3339


def configure(parser: ArgumentParser) -> None:
    add_id(parser)
    either = parser.add_mutually_exclusive_group().add_argument
    either("--cached", action="store_true", help="only print the stored one; spend nothing")
    either("--rebuild", action="store_true", help="write it afresh, even if it is current")
    parser.add_argument("--json", action="store_true", help="also say how much it covers")


def run(arguments: Namespace) -> int:
    from threading import Event

    from orbit.records import summaries
    from orbit.sessions.search.prose import messages
    from orbit.summaries.rules import unseen
    from orbit.summaries.summarise import summarise

    session, config, said = named_conversation(arguments, lambda db, row: messages(db, row.id))
    # The CLI has a process group of its own, which is ended on the way out.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    if not arguments.cached:
        summary = summarise(session, said, config, Event(), arguments.rebuild)
    elif stored := summaries.load(session.key):
        summary = stored
    else:
        raise OrbitError("that session has no summary yet; run this without --cached")
    new = unseen(summary, said)
    if arguments.json:
        facts = {"covers": summary.covers, "stale": new != 0, "unseen": new}
        written = rfc3339(summary.written)
        print_json({"id": session.id, "summary": summary.text, **facts, "written": written})
        return 0
    print(plain(summary.text))
    if new != 0:
        warn(f"stale: {plural(new, 'new message') if new else 'the conversation was rewound'}")
    return 0
