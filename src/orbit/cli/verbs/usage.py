"""Show tokens and estimated API cost by day, project, agent and model"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from orbit.cli.filters import add_filter_options, filter_from
from orbit.cli.output import print_json, warn_all
from orbit.text import count
from orbit.usage.report import GROUPINGS, Grouping, Report, add_up, bar, dollars, footnote, label

# How many rows each table has when all four are printed.
BRIEF_ROWS = 10
NAME_CHARS = 60
BAR_CELLS = 12


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--by", choices=GROUPINGS, help="print one table, in full")
    parser.add_argument("--json", action="store_true", help="print the total and tables as JSON")
    add_filter_options(parser)


def run(arguments: Namespace) -> int:
    from orbit.config.load import load_config
    from orbit.sessions.report import report
    from orbit.usage.daily import lines_by_session

    config, warnings = load_config()
    snapshot, lines = report(
        config,
        lambda monitor, snapshot: (
            snapshot,
            monitor.query(lambda _: lines_by_session(monitor.catalogue.database)),
        ),
    )
    warn_all([*warnings, *snapshot.warnings])
    # Days are what `--since` selects here, not sessions.
    sessions = filter_from(arguments)._replace(since=None).apply(snapshot.sessions)
    usage = add_up(sessions, lines, arguments.since)
    groupings = (arguments.by,) if arguments.by else GROUPINGS
    if arguments.json:
        tables = {
            f"{by}s": [
                {by: name or None, **row._asdict()} for name, row in usage.groups[by].items()
            ]
            for by in groupings
        }
        print_json({"total": usage.total._asdict(), **tables})
        return 0
    for by in groupings if usage.total.tokens else ():
        print(*_table(usage, by, brief=not arguments.by), "", sep="\n")
    print(f"{count(usage.total.tokens)} tokens, {dollars(usage.total)}. {footnote(usage.total)}")
    return 0


def _table(usage: Report, by: Grouping, brief: bool) -> Iterator[str]:
    every = list(usage.groups[by].items())
    rows = every if not brief else every[-BRIEF_ROWS:] if by == "day" else every[:BRIEF_ROWS]
    most = max(row.tokens for _, row in rows) or 1
    yield f"TOKENS CACHED OUTPUT {'COST':>11}  {'':{BAR_CELLS}}  {by.upper()}"
    for name, row in rows:
        figures = " ".join(f"{count(n):>6}" for n in (row.tokens, row.cache_read, row.output))
        chart = bar(row.tokens / most, BAR_CELLS).ljust(BAR_CELLS)
        yield f"{figures} {dollars(row):>11}  {chart}  {label(by, name, NAME_CHARS)}"
    if len(rows) < len(every):
        rest = f"{len(every) - len(rows):,} {'earlier' if by == 'day' else 'more'}"
        yield f"and {rest}: orbit usage --by {by}"
