"""See every coding-agent session on this machine, and which one is blocked on you.

With no arguments, orbit opens its dashboard.
"""

import gc
import sys
from argparse import ArgumentParser, Namespace

from orbit import __version__
from orbit.cli.filters import add_filter_options, filter_from
from orbit.cli.output import warn, warn_all
from orbit.config.load import load_config
from orbit.config.settings import Config, Update
from orbit.errors import OrbitError
from orbit.model import Snapshot


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--list", action="store_true", help="print every session, blocked ones first")
    add("--json", action="store_true", help="the same, as JSON")
    add_filter_options(parser)
    add("--local", action="store_true", help="leave out the machines under [hosts]")
    attach = parser.add_mutually_exclusive_group().add_argument
    attach("--inline", action="store_true", help="attach in this terminal")
    attach("--window", action="store_true", help="attach in a new window")
    add("--no-notify", action="store_true", help="send no notices")
    add("--no-update", action="store_true", help="do not look for a new release")
    add("--probe-logos", action="store_true", help="show whether this terminal draws the logos")
    add("--version", action="version", version=f"orbit {__version__}")


def run(arguments: Namespace) -> int:
    config, warnings = load_config()
    config = _with_flags(config, arguments)
    if arguments.probe_logos:
        from orbit.cli.probe import probe_logos

        return probe_logos()
    if arguments.list or arguments.json:
        warn_all(warnings)
        return _list(config, arguments)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise OrbitError("the dashboard needs a terminal; use `orbit --list` or `orbit --json`")
    from orbit.sessions.glimpse import glimpse

    # Until the dashboard is up, which turns it on again.
    gc.disable()
    first = glimpse(config)
    from orbit.ui.sessions.app import run_dashboard
    from orbit.ui.sessions.feed import Feed

    return run_dashboard(Feed(config, first), config, warnings, filter_from(arguments))


def _with_flags(config: Config, arguments: Namespace) -> Config:
    if arguments.inline or arguments.window:
        config = config._replace(attach="inline" if arguments.inline else "window")
    if arguments.local:
        config = config._replace(hosts={})
    if arguments.no_notify:
        config = config._replace(notify=False, notify_command=())
    return config._replace(update=Update(auto=False)) if arguments.no_update else config


def _list(config: Config, arguments: Namespace) -> int:
    from orbit.sessions.report import report

    narrowed = filter_from(arguments)
    if not arguments.json:
        from orbit.config.upkeep import tend

        warn_all(tend())

    def listing(_: object, snapshot: Snapshot) -> tuple[tuple[str, ...], list[str]]:
        from orbit.cli.rows import rows_as_json, table_lines

        rows = narrowed.apply(snapshot.sessions)
        keys = (row.key for row in snapshot.sessions)
        lines = [rows_as_json(rows)] if arguments.json else table_lines(rows, keys)
        return snapshot.warnings, lines

    warnings, lines = report(config, listing, hosts=True)
    warn_all(warnings)
    if lines:
        print("\n".join(lines))
    elif sys.stdout.isatty():
        warn("no session fits" if any(narrowed) else "no sessions yet; see `orbit doctor`")
    return 0
