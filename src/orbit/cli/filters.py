"""The `--agent`, `--dir` and `--since` options."""

import os
import re
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from orbit import paths
from orbit.agents import AGENTS
from orbit.sessions.filters import Filter

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def add_filter_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    only = f"only this agent's sessions: {', '.join(AGENTS)}"
    add("--agent", action="append", choices=list(AGENTS), metavar="AGENT", help=only)
    add("--dir", type=_directory, help="only sessions in or below this directory")
    add("--since", type=_moment, metavar="WHEN", help="only those active since: 2h, 7d, 2026-12-01")


def filter_from(arguments: Namespace) -> Filter:
    return Filter(tuple(arguments.agent or ()), arguments.dir, arguments.since)


def _directory(text: str) -> str:
    return paths.absolute(os.path.expanduser(text))


def _moment(text: str) -> float:
    from datetime import datetime

    if found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([smhdw])", text):
        return time.time() - float(found[1]) * _UNITS[found[2]]
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise ArgumentTypeError(
            f"{text!r} is not an age like 7d or a date like 2026-12-01"
        ) from None
