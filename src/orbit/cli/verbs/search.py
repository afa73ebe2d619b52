"""Find the sessions whose prompts or replies hold some text

Case is ignored, and the text may start or end in the middle of a word.
"""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from orbit.cli.filters import add_filter_options, filter_from
from orbit.cli.output import print_json, wants_colour, warn, warn_all
from orbit.model import Session

if TYPE_CHECKING:
    from orbit.sessions.search.query import Query, Snippet
    from orbit.sessions.search.tools import Transcripts


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="+", metavar="QUERY", help="the text; several words are one phrase")
    add("--tools", action="store_true", help="also look through commands and tool output")
    add("--json", action="store_true", help="print the rows as JSON, each with a snippet")
    add("--local", action="store_true", help="leave out the machines under [hosts]")
    add_filter_options(parser)


def run(arguments: Namespace) -> int:
    from orbit.config.load import load_config
    from orbit.sessions.search.once import search_once
    from orbit.sessions.search.query import Query

    query, narrowed = Query(" ".join(arguments.query)), filter_from(arguments)
    config, warnings = load_config()
    snapshot, found, keys, unread = search_once(config, query, narrowed, arguments.tools)
    warn_all([*warnings, *snapshot.warnings])
    if unread:
        found |= _in_tools(unread, query)
    rows = narrowed.apply(row for row in snapshot.sessions if row.id in found)
    if config.hosts and not arguments.local:
        from orbit.sessions.hosts.search import search_hosts
        from orbit.sessions.monitor import in_order

        for remote, problem in search_hosts(config.hosts, query, arguments.tools):
            warn_all([problem] if problem else [])
            rows += narrowed.apply(row for row, _ in remote)
            found |= {row.key: snippet for row, snippet in remote}
        rows = list(in_order(rows))
    if arguments.json:
        _print_as_json(rows, found)
    elif rows:
        _print_table(rows, found, keys)
    else:
        hint = "" if arguments.tools else "; --tools also searches commands and their output"
        warn(f"no session matches{hint}")
    return 0


def _in_tools(wanted: "list[Transcripts]", query: "Query") -> "dict[str, Snippet]":
    from orbit.sessions.search.tools import scan_tools

    shown = ""
    try:
        for progress in scan_tools(wanted, query, fork=True):
            if progress.share is not None and sys.stderr.isatty():
                shown = f"searching tool output: {progress.share:.0%}, {len(progress.found)} found"
                print(f"\r{shown}", end="", file=sys.stderr, flush=True)
    finally:
        if shown:
            # Two more, for the ^C that the terminal echoes.
            print(f"\r{' ' * (len(shown) + 2)}\r", end="", file=sys.stderr, flush=True)
    warn_all(progress.problems)
    return progress.found


def _print_as_json(rows: list[Session], found: "dict[str, Snippet]") -> None:
    from orbit.sessions.wire import to_json

    pairs = ((to_json(row), found[row.key]) for row in rows)
    print_json([row | {"snippet": match.text, "found_in": match.place} for row, match in pairs])


def _print_table(rows: list[Session], found: "dict[str, Snippet]", keys: list[str]) -> None:
    from orbit.cli.rows import table_lines

    dim, marked, usual = ("\x1b[2m", "\x1b[1;7m", "\x1b[0m") if wants_colour() else ("", "", "")
    lines: list[str] = []
    for row, line in zip(rows, table_lines(rows, keys), strict=True):
        place, before, match, after = found[row.key]
        lines += line, f"    {dim}{place}:{usual} {before}{marked}{match}{usual}{after}"
    print("\n".join(lines))
