"""Start a wave, or bring this repository's wave back, and attach to it.

A branch written as BRANCH:CLI gets that CLI. With no agents named, a terminal gets pickers.
"""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from orbit.cli.wave.options import add_agent_options


def configure(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--branches", metavar="A,B", help="one agent on each of these branches")
    source.add_argument("--preset", metavar="NAME", help="the branches of a [presets] table")
    source.add_argument(
        "--specs", nargs="?", const="", metavar="A,B", help="one agent for each of these specs"
    )
    source.add_argument("--from-all-specs", action="store_true", help="every spec with work left")
    add_agent_options(parser)
    parser.add_argument(
        "--supervisor", action=BooleanOptionalAction, help="have an orchestrator lead the wave"
    )
    ending = parser.add_mutually_exclusive_group()
    ending.add_argument("--detach", action="store_true", help="return once every agent is up")
    ending.add_argument(
        "--unattended", action="store_true", help="stay, and watch a supervised wave to its end"
    )
    parser.add_argument("--dry-run", action="store_true", help="print the plan and create nothing")


def run(arguments: Namespace) -> int:
    from orbit.cli.wave.starting import start

    return start(arguments)
