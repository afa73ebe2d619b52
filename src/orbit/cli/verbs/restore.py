"""Resume the sessions that were live before a reboot or the end of the tmux server.

They are sent no prompt. Sessions that you ended yourself are left alone.
"""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    ways = parser.add_mutually_exclusive_group()
    ways.add_argument("--dry-run", action="store_true", help="only list them")
    ways.add_argument("--forget", action="store_true", help="stop offering to restore them")
    parser.add_argument("--json", action="store_true", help="print their rows")


def run(arguments: Namespace) -> int:
    from orbit.actions import restore
    from orbit.cli.output import warn, warn_all
    from orbit.cli.rows import rows_as_json, table_lines
    from orbit.config.load import load_config
    from orbit.sessions.monitor import take_snapshot

    config, warnings = load_config()
    warn_all(warnings)
    rows, orphans = take_snapshot(config).sessions, restore.orphaned_launches()
    lost = restore.interrupted(orphans, rows)
    shown, has_failed = [each.session for each in lost], False
    if arguments.forget:
        restore.forget(orphans)
    elif lost and not arguments.dry_run:
        shown = []
        for session, problem in restore.restore(lost, config):
            if problem:
                has_failed = True
                warn(f"{session.id}: {problem}")
            else:
                shown.append(session)
    waves = {launch.tags["wave"] for launch in orphans if "wave" in launch.tags}
    for wave in sorted(() if arguments.forget else waves):
        warn(f"the wave {wave} was live too; run `orbit wave start` in its repository")
    if arguments.json:
        print(rows_as_json(shown))
    elif shown:
        print("\n".join(table_lines(shown, (row.key for row in rows))))
    elif not has_failed:
        print("Nothing to restore.")
    return int(has_failed)
