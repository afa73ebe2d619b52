"""Take an agent out of the wave, and remove its worktree.

Its branch is deleted only if orbit made it and it is merged.
"""

from argparse import ArgumentParser, Namespace

from orbit.cli.wave.options import add_removal_options
from orbit.errors import OrbitError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("branch", help="its branch or its id")
    add_removal_options(parser, force="save uncommitted work to a ref, and do not ask")
    parser.add_argument("--keep-worktree", action="store_true", help="close its pane only")


def run(arguments: Namespace) -> int:
    from orbit.cli.wave import asking, session
    from orbit.records import waves
    from orbit.wave.launch import closing, workspaces

    with session.winding_down() as (context, found):
        receipt = found or waves.require().receipt
        member = receipt.member(arguments.branch)
        if not member and arguments.branch == waves.SUPERVISOR:
            raise OrbitError("the orchestrator is your own session, not one of the wave's agents")
        if not member:
            known = ", ".join(one.branch for one in receipt.worktrees)
            raise OrbitError(f"{receipt.session_name} has no {arguments.branch!r}; it has {known}")
        survey = None
        if not arguments.keep_worktree:
            survey = workspaces.survey(receipt, member, arguments.keep_ignored)
        if survey and arguments.force:
            asking.say(session.at_stake(survey, receipt))
        elif survey:
            strays = [f"the commit {commit[:12]}" for commit in survey.contents.stray_commits]
            if unsafe := [*survey.contents.uncommitted, *strays]:
                raise OrbitError(
                    f"{member.branch} has work that is on no branch: {session.some(unsafe)}; "
                    "commit it, or pass --force to save it to a ref, or --keep-worktree"
                )
            if not survey.contents.ignored or not asking.has_terminal():
                # With nobody to ask, ignored files are moved and not deleted.
                survey = None
            else:
                asking.say(session.at_stake(survey, receipt))
                if not asking.confirm(f"Remove {member.worktree_path}?"):
                    raise asking.Cancelled
        session.outlive_pane(receipt)
        notes = closing.remove(context, receipt, member, arguments.keep_worktree, survey)
    asking.say([f"Removed {member.branch} from {receipt.session_name}", *notes])
    return 0
