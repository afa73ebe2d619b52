"""End the wave's agents. Worktrees, branches and conversations stay for the next `start`."""

from argparse import SUPPRESS, ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    # Scripts written for git-paw pass it. `stop` never asks.
    parser.add_argument("--force", action="store_true", help=SUPPRESS)


def run(arguments: Namespace) -> int:
    from orbit.cli.wave import asking, session
    from orbit.wave.launch import closing

    with session.winding_down() as (context, receipt):
        if not receipt:
            asking.say("There is no wave here.")
            return 0
        session.outlive_pane(receipt)
        closing.stop(context, receipt)
    asking.say(f"Stopped {receipt.session_name}. Bring it back with: orbit wave start")
    return 0
