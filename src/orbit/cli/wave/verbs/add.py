"""Add an agent to the running wave. The others are not restarted.

For an agent of the wave that has exited or been killed, this brings it back.
"""

from argparse import ArgumentParser, Namespace

from orbit.cli.wave.options import add_agent_options
from orbit.errors import OrbitError


def configure(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("branch", nargs="?", help="its branch, which is created if need be")
    source.add_argument("--from-spec", metavar="NAME", help="take the branch and task from a spec")
    add_agent_options(parser)


def run(arguments: Namespace) -> int:
    from orbit.cli.wave import asking, choosing, session
    from orbit.records import waves
    from orbit.wave.launch import opening, plan, running
    from orbit.wave.launch.context import locked

    context = session.open_context(offer_trust=True)
    with locked(context.repo.common_dir, context.warn):
        receipt = waves.require().receipt
        stopped = running.state(receipt, running.look(receipt)) == "stopped"
        # A wave that has lost its last agent may have no pane left, and nothing to start.
        if stopped and (receipt.worktrees or receipt.status == "stopped"):
            raise OrbitError(f"{receipt.session_name} is stopped; run `orbit wave start` first")
        member = receipt.member(arguments.branch or "")
        if member and member.branch == arguments.branch:
            if arguments.task or arguments.cli not in ("", member.cli):
                raise OrbitError(f"{member.branch} is in the wave; remove it to change its agent")
            if not opening.bring_back(context, receipt, member):
                return 1
            asking.say(f"Brought {member.branch} ({member.cli}) back")
            return 0
        if arguments.from_spec is None:
            wanted = [plan.from_word(arguments.branch, arguments.cli, arguments.task)]
        else:
            wanted = choosing.from_specs(context, arguments, arguments.from_spec)
        usual = next((member.cli for member in receipt.worktrees), "")
        wanted = choosing.with_clis(context, wanted, ask=False, usual=usual)
        members = plan.members(context, wanted, receipt.worktrees)
        opening.add(context, receipt, members, arguments.rebase)
    asking.say(f"Added {one.branch} ({one.cli}) in {one.worktree_path}" for one in members)
    if receipt.status == "paused":
        asking.say("The wave is paused, so the first prompt waits for `orbit wave start`.")
    return 0
