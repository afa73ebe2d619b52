"""Wait until a session stops working.

Exit 0 if it finished, 3 if it needs attention, 124 on a time-out, and 1 otherwise. With several
sessions it waits for all, and exits with the highest of their codes.
"""

import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from orbit.cli.output import print_json, warn, warn_all
from orbit.config.load import load_config
from orbit.config.settings import Config
from orbit.model import Session, State

_CODES = {State.FINISHED: 0, State.NEEDS_ATTENTION: 3, State.WORKING: 124}


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("ids", nargs="+", metavar="ID", help="a session's id, or the start of it")
    add("--timeout", type=_seconds, metavar="S", help="give up after S seconds, or 5m, 1h30m")
    add("--json", action="store_true", help="print each row, with its last reply, on a line")


def run(arguments: Namespace) -> int:
    config, warnings = load_config()
    warn_all(warnings)
    timeout, began = arguments.timeout, time.monotonic()
    codes = _wait_here([each for each in arguments.ids if ":" not in each], arguments, config)
    for each in (each for each in arguments.ids if ":" in each):
        from orbit.cli.remote import run_there

        host, _, session = each.partition(":")
        left = [] if timeout is None else [max(0, timeout - (time.monotonic() - began))]
        flags = [*(f"--timeout={seconds:.3f}" for seconds in left), *["--json"] * arguments.json]
        codes.append(run_there(host, ["wait", *flags, "--", session], config, arguments.json))
    return max(codes)


def _wait_here(ids: list[str], arguments: Namespace, config: Config) -> list[int]:
    from functools import partial

    from orbit.actions.wait import wait
    from orbit.cli.naming import named_sessions
    from orbit.sessions.index.details import details_of
    from orbit.sessions.monitor import Monitor
    from orbit.sessions.wire import to_json

    if not ids:
        return []
    rows = wait(named_sessions(ids, config), config, arguments.timeout)
    with Monitor(config, live_only=True) as monitor:
        for row in rows:
            if arguments.json:
                details = monitor.query(partial(details_of, session_id=row.id))
                print_json(to_json(row) | {"last_reply": details.last_reply})
            elif row.status.state is not State.FINISHED:
                warn(_outcome(row))
    return [_CODES.get(row.status.state, 1) for row in rows]


def _outcome(row: Session) -> str:
    match row.status.state:
        case State.NEEDS_ATTENTION:
            return f"{row.key} needs attention: {row.status.waiting_for}"
        case State.WORKING:
            return f"{row.key} is still working"
    return f"{row.key} is not running"


def _seconds(text: str) -> float:
    from orbit.config.tables import duration

    seconds = duration(text)
    seconds = duration(f"{text}s") if seconds is None else seconds
    if seconds is None:
        raise ArgumentTypeError(f"{text!r} is not a number of seconds, or a time like 5m")
    return seconds
