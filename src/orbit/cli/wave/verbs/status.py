"""Show this repository's wave: its state, its agents and its broker."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from orbit import paths
from orbit.cli.output import print_json

_MARKS = {"active": "🟢", "paused": "🔵", "stopped": "🟡"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, with the broker's secret")


def run(arguments: Namespace) -> int:
    from orbit.cli.wave import asking
    from orbit.git.worktrees import main_checkout
    from orbit.records import waves
    from orbit.wave.launch.report import describe

    main_checkout(".")
    place = waves.find()
    if arguments.json:
        print_json(describe(place) if place else {"session": None})
    else:
        asking.say(_lines(describe(place)) if place else "There is no wave here.")
    return 0


def _lines(report: dict[str, Any]) -> Iterator[str]:
    from orbit.cli.wave.asking import columns
    from orbit.wave.broker.summaries import idle_time

    yield f"{report['session']}  {_MARKS[report['status']]} {report['status']}  {report['mode']}"
    yield from columns(
        [one["branch"], one["cli"], _doing(one), paths.tilde(one["worktree_path"])]
        for one in report["worktrees"]
    )
    # People paste this output, so it has no secret.
    address = report["broker_address"]
    uptime = report["uptime_seconds"]
    words = (address, report["broker"], "" if uptime is None else f"for {idle_time(uptime)}")
    yield f"Broker: {' '.join(filter(None, words))}"
    if report["status"] == "active" and report["wave"] and report["wave"]["stalled"]:
        yield f"wave stalled {idle_time(report['wave']['idle_seconds'])}"


def _doing(agent: dict[str, Any]) -> str:
    if not agent["running"]:
        return "not running"
    return str(agent["phase"] or agent["status"] or "running")
