"""See every coding-agent session on this machine, and which one is blocked on you.

With no arguments, orbit opens its dashboard.
"""

import sys
from argparse import ArgumentParser, Namespace

from orbit import __version__
from orbit.cli.filters import add_filter_options, filter_from
from orbit.cli.output import warn_all
from orbit.config.load import load_config
from orbit.config.settings import Config, Update
from orbit.errors import OrbitError


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--list", action="store_true", help="print every session, blocked ones first")
    add("--json", action="store_true", help="the same, as JSON")
    add_filter_options(parser)
    attach = parser.add_mutually_exclusive_group().add_argument
    attach("--inline", action="store_true", help="attach in this terminal")
    attach("--window", action="store_true", help="attach in a new window")
    add("--no-notify", action="store_true", help="send no notices")
    add("--no-update", action="store_true", help="do not look for a new release")
    add("--probe-logos", action="store_true", help="show whether this terminal draws the logos")
    add("--version", action="version", version=f"orbit {__version__}")


def run(arguments: Namespace) -> int:
    config, warnings = load_config()
    if arguments.probe_logos:
        from orbit.cli.probe import probe_logos

        return probe_logos()
    if arguments.list or arguments.json:
        warn_all(warnings)
        return _list(config, arguments)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise OrbitError("the dashboard needs a terminal; use `orbit --list` or `orbit --json`")
    from orbit.ui.sessions.app import run_dashboard

    return run_dashboard(_with_flags(config, arguments), warnings, filter_from(arguments))


def _with_flags(config: Config, arguments: Namespace) -> Config:
    if arguments.inline or arguments.window:
        config = config._replace(attach="inline" if arguments.inline else "window")
    if arguments.no_notify:
        config = config._replace(notify=False, notify_command=())
    return config._replace(update=Update(auto=False)) if arguments.no_update else config


def _list(config: Config, arguments: Namespace) -> int:
    from orbit.cli.rows import print_rows_as_json, table_lines
    from orbit.sessions.monitor import take_snapshot

    if not arguments.json:
        from orbit.config.upkeep import tend

        warn_all(tend())
    snapshot = take_snapshot(config)
    warn_all(snapshot.warnings)
    sessions = filter_from(arguments).apply(snapshot.sessions)
    if arguments.json:
        print_rows_as_json(sessions)
    elif sessions:
        print("\n".join(table_lines(sessions, snapshot.sessions)))
    return 0
