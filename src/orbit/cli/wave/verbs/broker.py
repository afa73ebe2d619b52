"""Run a wave's broker host. `start` does this in the window named `broker`."""

import signal
from argparse import ArgumentParser, Namespace

from orbit.errors import OrbitError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", help="the wave's name (default: this repository's)")


def run(arguments: Namespace) -> int:
    from orbit.wave.lifeline import Lifeline

    lifeline = Lifeline()
    # Ctrl+C in its window is a slip, and would cut the whole wave off.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    from orbit.records import waves
    from orbit.wave.config.load import load_wave_config
    from orbit.wave.host.serve import serve

    receipt = waves.load(arguments.session) if arguments.session else waves.require().receipt
    if not receipt:
        raise OrbitError(f"there is no wave named {arguments.session}")
    serve(receipt, load_wave_config(receipt.repo_path).config, lifeline)
    return 0
