"""Watch a wave: its agents' states and the broker's log. `start` runs this in pane 0.

Outside a wave it watches the broker at GIT_PAW_BROKER_URL.
"""

import sys
from argparse import ArgumentParser, Namespace

from orbit.errors import OrbitError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", help="the wave's name (default: this repository's)")


def run(arguments: Namespace) -> int:
    from orbit.wave.lifeline import Lifeline

    lifeline = Lifeline()
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise OrbitError("the dashboard needs a terminal; in a script, use `orbit wave status`")

    from orbit.ui.wave.app import WaveDashboard
    from orbit.wave.board.follower import log_settings
    from orbit.wave.broker.truth import own_settings

    name = arguments.session
    dashboard = WaveDashboard(name, log_settings(name), own_settings().theme, lifeline)
    dashboard.run()
    return dashboard.return_code or 0
