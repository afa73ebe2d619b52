"""Print a line of JSON for each live session, and another whenever one changes

A line is a row as `orbit --json` gives it, with `event` (present, changed or removed) added.
"""

import contextlib
import select
import signal
import sys
import threading
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable

from orbit.cli.output import print_json, warn, warn_all
from orbit.config.load import load_config
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, Snapshot


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--all", action="store_true", help="include the sessions that are not running")
    add("--notify", action="store_true", help="also send notices, as the dashboard does")
    add("--local", action="store_true", help="leave out the machines under [hosts]")
    # What another machine's orbit runs here.
    add("--relay", action="store_true", help=SUPPRESS)
    add("--json", action="store_true", help="the default; there is no other form")


def run(arguments: Namespace) -> int:
    config, warnings = load_config()
    warn_all(warnings)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    if arguments.relay:
        from orbit.sessions.hosts.relay import serve

        serve(config)
    elif arguments.notify:
        from orbit.notices.notifier import Notifier

        with contextlib.closing(Notifier(config, warn)) as notifier:
            if not notifier.can_deliver:
                raise OrbitError(
                    "there is no terminal to notify; set notify_command in config.toml"
                )
            _watch(arguments, config, notifier.observe)
    else:
        _watch(arguments, config, lambda _: None)
    return 0


def _watch(arguments: Namespace, config: Config, observe: Callable[[Snapshot], None]) -> None:
    from orbit.sessions.changes import Changes
    from orbit.sessions.monitor import Monitor
    from orbit.sessions.wire import to_json

    live_only = not arguments.all
    with Monitor(config, live_only=live_only, streaming=True, hosts=not arguments.local) as monitor:
        _stop_when_unread(monitor.stop)
        if arguments.all:
            # Or a first indexing would pass for a flood of changes.
            monitor.snapshot()

        def indexed(row: Session) -> Session | None:
            return monitor.query(lambda _: monitor.catalogue.row(row.id))

        changes = Changes(indexed if live_only else None)
        warned: set[str] = set()
        for snapshot in monitor.stream():
            warn_all(each for each in snapshot.warnings if each not in warned)
            warned = set(snapshot.warnings)
            observe(snapshot)
            for event, row in changes.since_last(snapshot):
                print_json({"event": event, **to_json(row)})


def _stop_when_unread(stop: Callable[[], None]) -> None:
    """As soon as the reader has gone: the next write may be hours away."""

    def await_hang_up() -> None:
        poller = select.poll()
        poller.register(sys.stdout, 0)
        if any(flags & (select.POLLERR | select.POLLHUP) for _, flags in poller.poll()):
            stop()

    threading.Thread(target=await_hang_up, daemon=True).start()
