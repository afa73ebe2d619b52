"""Attach to a session, resuming it first if it is not running."""

from argparse import ArgumentParser, Namespace

from orbit.cli import opening


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the session's id, or the start of it")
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
    import os

    from orbit.actions import rebuild, resume
    from orbit.actions.ready import current, wait_until
    from orbit.cli.output import warn, warn_all
    from orbit.config.load import load_config
    from orbit.errors import OrbitError
    from orbit.sessions.lookup import find_session
    from orbit.sessions.monitor import take_snapshot
    from orbit.tmux import clients

    config, warnings = load_config()
    warn_all(warnings)
    rows = take_snapshot(config).sessions
    session = find_session(rows, arguments.id)
    size = opening.size_to_start_at(arguments)
    if arguments.rebuild and not os.path.isdir(session.cwd):
        plan = rebuild.plan_rebuild(session, (row.cwd for row in rows))
        if plan is None:
            raise OrbitError(f"no one repository has its branch {session.branch!r} free; use --dir")
        rebuild.rebuild(plan, session)
    if arguments.take_over:
        if not resume.can_take_over(session):
            warn("waiting until it is idle; Ctrl+C leaves it where it is")
            wait_until(lambda: resume.can_take_over(current(session, config)), float("inf"), 0.5)
        pane = resume.take_over(session, config, size)
    else:
        try:
            pane = resume.resume(session, config, cwd=arguments.dir, size=size)
        except resume.LiveElsewhere as live:
            if size and live.tty and clients.go_to_own_pane(live.tty):
                return 0
            raise
    return opening.show_when_ready(pane, config, arguments, is_new=False)
