"""Attach to a session, resuming it first if it is not running."""

import os
from argparse import ArgumentParser, Namespace

from orbit.cli import naming, opening
from orbit.cli.output import warn
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session


def configure(parser: ArgumentParser) -> None:
    naming.add_id(parser)
    opening.add_options(parser)
    ways = parser.add_mutually_exclusive_group()
    ways.add_argument("--dir", metavar="DIR", help="resume it in this directory instead of its own")
    ways.add_argument(
        "--rebuild", action="store_true", help="if its worktree is gone, rebuild it from its branch"
    )
    ways.add_argument(
        "--take-over",
        action="store_true",
        help="if it runs in another terminal, wait until it is idle and end it there",
    )


def run(arguments: Namespace) -> int:
    from orbit.actions import resume

    session, config = naming.named_session(arguments)
    size = opening.size_to_start_at(arguments)
    if arguments.rebuild and not os.path.isdir(session.cwd):
        _rebuild(session, config)
    if arguments.take_over:
        from orbit.actions import takeover

        if not takeover.can_take_over(session):
            warn("waiting until it is idle; Ctrl+C leaves it where it is")
            takeover.wait_until_idle(session, config)
        pane = takeover.take_over(session, config, size)
    else:
        try:
            pane = resume.resume(session, config, cwd=arguments.dir, size=size)
        except resume.LiveElsewhere as live:
            from orbit.tmux import clients

            if size and live.tty and clients.go_to_own_pane(live.tty):
                return 0
            raise
    return opening.show_when_ready(pane, config, arguments, is_new=False)


def _rebuild(session: Session, config: Config) -> None:
    from orbit.actions import rebuild
    from orbit.sessions.monitor import take_snapshot

    plan = rebuild.plan_rebuild(session, take_snapshot(config).sessions)
    if plan is None:
        raise OrbitError(f"no one repository has its branch {session.branch!r} free; use --dir")
    for line in rebuild.rebuild(plan, session):
        warn(line)
