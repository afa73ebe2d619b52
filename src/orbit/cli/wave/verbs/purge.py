"""End the wave and remove its worktrees.

Uncommitted work is saved to a ref first. A branch is deleted only if orbit made it and it is
merged.
"""

import os
from argparse import ArgumentParser, Namespace

from orbit.cli.wave.options import add_removal_options
from orbit.errors import OrbitError


def configure(parser: ArgumentParser) -> None:
    add_removal_options(parser, force="do not ask")
    parser.add_argument(
        "--stale",
        action="store_true",
        help="only if a crash ended it, without asking; also forget deleted repositories' waves",
    )


def run(arguments: Namespace) -> int:
    from orbit.cli.wave import asking, session
    from orbit.git.layout import checkout_around
    from orbit.wave.launch import closing, running, workspaces

    if arguments.stale:
        asking.say(f"Forgot {name}: its repository is gone" for name in closing.forget_orphans())
        if not checkout_around(os.curdir):
            return 0
    with session.winding_down() as (context, receipt):
        if not receipt or (arguments.stale and not running.is_stale(receipt)):
            asking.say(f"There is no {'stale ' * arguments.stale}wave here.")
            return 0
        name = receipt.session_name
        members = () if arguments.stale else receipt.worktrees
        surveys = [workspaces.survey(receipt, member, arguments.keep_ignored) for member in members]
        asking.say(line for survey in surveys for line in session.at_stake(survey, receipt))
        if not (arguments.force or arguments.stale):
            if not asking.has_terminal():
                raise OrbitError(f"there is no terminal to ask on; pass --force to purge {name}")
            if not asking.confirm(f"End {name} and remove its worktrees?"):
                raise asking.Cancelled
        session.outlive_pane(receipt)
        complete = closing.purge(context, receipt, surveys, asking.say_if_heard)
    if not complete:
        raise OrbitError(f"part of {name} is still there; put that right and purge again")
    asking.say(f"Purged {name}")
    return 0
