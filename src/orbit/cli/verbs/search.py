"""Find the sessions whose prompts or replies hold some text

Case is ignored, and the text may start or end in the middle of a word.
"""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from orbit.cli.filters import add_filter_options, filter_from
from orbit.cli.output import print_json, wants_colour, warn, warn_all

if TYPE_CHECKING:
    from orbit.sessions.search.query import Query, Snippet
    from orbit.sessions.search.tools import File


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="+", metavar="QUERY", help="the text; several words are one phrase")
    add("--tools", action="store_true", help="also look through commands and tool output")
    add("--json", action="store_true", help="print the rows as JSON, each with a snippet")
    add_filter_options(parser)


def run(arguments: Namespace) -> int:
    from orbit.config.load import load_config
    from orbit.sessions.monitor import Monitor, in_order
    from orbit.sessions.search.prose import scan
    from orbit.sessions.search.query import Query
    from orbit.sessions.wire import to_json

    query = Query(" ".join(arguments.query))
    config, warnings = load_config()
    with Monitor(config, without=("hosts",)) as monitor:
        snapshot = monitor.snapshot()
        warn_all([*warnings, *snapshot.warnings])
        rows = filter_from(arguments).apply(snapshot.sessions)
        found = monitor.query(lambda db: scan(db, query, {row.key for row in rows}))
        if arguments.tools:
            from orbit.sessions.search.tools import files_of

            rest = [row for row in rows if row.key not in found]
            found |= _in_tools(monitor.query(lambda db: files_of(db, rest)), query)
    rows = [row for row in rows if row.key in found]
    if config.hosts and not arguments.local:
        from orbit.sessions.hosts.search import search_hosts

        for remote, problem in search_hosts(config.hosts, query, arguments.tools):
            warn_all([problem] if problem else [])
            rows += filter_from(arguments).apply(row for row, _ in remote)
            found |= {row.key: snippet for row, snippet in remote}
        rows = list(in_order(rows))
    snippets = [found[row.key] for row in rows]
    if arguments.json:
        print_json(
            [
                to_json(row) | {"snippet": snippet.text, "found_in": snippet.place}
                for row, snippet in zip(rows, snippets, strict=True)
            ]
        )
    elif rows:
        from orbit.cli.rows import table_lines

        colour = wants_colour()
        pairs = zip(table_lines(rows, snapshot.sessions), snippets, strict=True)
        print("\n".join(f"{line}\n    {_quoted(snippet, colour)}" for line, snippet in pairs))
    else:
        hint = "" if arguments.tools else "; --tools also searches commands and their output"
        warn(f"no session matches{hint}")
    return 0


def _in_tools(files: "list[File]", query: "Query") -> "dict[str, Snippet]":
    from orbit.sessions.search.tools import scan_tools

    found, problems, shown = {}, [], ""
    try:
        for step in scan_tools(files, query):
            if step.snippet:
                found[step.session_id] = step.snippet
            if step.problem:
                problems.append(step.problem)
            line = f"searching tool output: {step.progress:.0%}, {len(found)} found"
            if line != shown and sys.stderr.isatty():
                print(f"\r{(shown := line)}", end="", file=sys.stderr, flush=True)
    finally:
        if shown:
            print(f"\r{' ' * (len(shown) + 2)}\r", end="", file=sys.stderr, flush=True)
    warn_all(problems)
    return found


def _quoted(snippet: "Snippet", colour: bool) -> str:
    place, before, match, after = snippet
    if colour:
        return f"\x1b[2m{place}:\x1b[0m {before}\x1b[1;7m{match}\x1b[0m{after}"
    return f"{place}: {snippet.text}"
