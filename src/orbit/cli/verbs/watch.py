"""Print a line of JSON for each live session, and another whenever one changes

A line is a row as `orbit --json` gives it, with `event` (present, changed or removed) added.
"""

import contextlib
import select
import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from orbit.cli.output import print_json, warn, warn_all
from orbit.errors import OrbitError
from orbit.model import DORMANT, Session


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--all", action="store_true", help="include the sessions that are not running")
    add("--notify", action="store_true", help="also send notices, as the dashboard does")
    add("--json", action="store_true", help="the default; there is no other form")


def run(arguments: Namespace) -> int:
    from orbit.config.load import load_config
    from orbit.sessions.changes import Changes
    from orbit.sessions.monitor import Monitor
    from orbit.sessions.wire import to_json

    config, warnings = load_config()
    warn_all(warnings)
    with contextlib.ExitStack() as stack:
        notifier = None
        if arguments.notify:
            from orbit.notices.notifier import Notifier

            notifier = stack.enter_context(contextlib.closing(Notifier(config, warn)))
            if not notifier.can_deliver:
                raise OrbitError(
                    "there is no terminal to notify; set notify_command in config.toml"
                )
        monitor = stack.enter_context(Monitor(config, live_only=not arguments.all, streaming=True))
        _stop_when_unwanted(monitor.stop)

        def dormant(row: Session) -> Session | None:
            known = row if row.host else monitor.query(lambda _: monitor.catalogue.row(row.id))
            return known._replace(status=DORMANT) if known and known.path else None

        changes, warned = Changes() if arguments.all else Changes(dormant), set[str]()
        if arguments.all:
            # Or a first indexing would pass for a flood of changes.
            monitor.snapshot()
        for snapshot in monitor.stream():
            warn_all(each for each in snapshot.warnings if each not in warned)
            warned = set(snapshot.warnings)
            if notifier:
                notifier.observe(snapshot)
            for event, row in changes.since_last(snapshot):
                print_json({"event": event, **to_json(row)})
    return 0


def _stop_when_unwanted(stop: Callable[[], None]) -> None:
    """On SIGTERM, or as soon as the reader has gone: the next write may be hours away."""

    def await_hang_up() -> None:
        poller = select.poll()
        poller.register(sys.stdout, 0)
        if any(flags & (select.POLLERR | select.POLLHUP) for _, flags in poller.poll()):
            stop()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    threading.Thread(target=await_hang_up, daemon=True).start()
