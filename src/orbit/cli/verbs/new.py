"""Start an agent in a new session.

Whatever follows `--` is passed on to the agent.
"""

from argparse import SUPPRESS, ArgumentParser, Namespace

from orbit.agents import AGENTS
from orbit.cli import opening


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", choices=list(AGENTS), help=", ".join(AGENTS))
    parser.add_argument("--dir", default=".", metavar="DIR", help="where it works (default: here)")
    parser.add_argument("--prompt", metavar="TEXT", help="its first prompt")
    parser.add_argument("--worktree", action="store_true", help="work in a fresh git worktree")
    opening.add_options(parser)
    # Before Python 3.12, `*` matches nothing at once, and then refuses what follows the options.
    parser.add_argument("args", nargs="+", default=[], help=SUPPRESS).required = False
    parser.usage = "%(prog)s [OPTIONS] AGENT [-- ARGS]"


def run(arguments: Namespace) -> int:
    from contextlib import AbstractContextManager, nullcontext

    from orbit.actions.start import existing_directory, start
    from orbit.cli.output import warn_all
    from orbit.config.load import load_config

    config, warnings = load_config()
    warn_all(warnings)
    size = opening.size_to_start_at(arguments)
    directory, prompt = existing_directory(arguments.dir), arguments.prompt
    place: AbstractContextManager[str] = nullcontext(directory)
    if arguments.worktree:
        from orbit.actions.worktree import fresh_worktree, starting_in_worktree

        place = fresh_worktree(directory, prompt or "")
    with place as cwd:
        pane, _ = start(arguments.agent, cwd, config, prompt=prompt, args=arguments.args, size=size)
    if arguments.worktree:
        from orbit.actions.ready import wait_ready

        with starting_in_worktree(cwd, pane):
            wait_ready(pane, config)
    return opening.show_when_ready(pane, config, arguments, is_new=True)
