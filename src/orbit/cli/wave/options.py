"""The flags that `start` and `add` share, and those of `remove` and `purge`."""

from argparse import ArgumentParser, BooleanOptionalAction
from typing import get_args

from orbit.wave.config.settings import SpecFormat


def add_agent_options(parser: ArgumentParser) -> None:
    parser.add_argument("--cli", default="", help="the CLI to run; see `list-clis`")
    parser.add_argument("--task", default="", metavar="TEXT", help="what each agent is to do")
    parser.add_argument("--specs-format", choices=get_args(SpecFormat), help="how to read specs")
    parser.add_argument("--force", action="store_true", help="do not warn of uncommitted specs")
    parser.add_argument(
        "--rebase",
        action=BooleanOptionalAction,
        default=False,
        help="first rebase a branch that exists on the default branch",
    )


def add_removal_options(parser: ArgumentParser, force: str) -> None:
    parser.add_argument("--force", action="store_true", help=force)
    parser.add_argument(
        "--keep-ignored", action="store_true", help="move ignored files to safety; delete none"
    )
