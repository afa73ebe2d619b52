"""Print the git changes in a session's checkout, untracked files included.

On a branch of its own, that is all since it left the default branch.
"""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the session's id, or the start of it")
    parser.add_argument("--uncommitted", action="store_true", help="leave out the branch's commits")
    parser.add_argument("--json", action="store_true", help="print the patch and its base as JSON")


def run(arguments: Namespace) -> int:
    import sys

    from orbit.actions.changes import changes_of
    from orbit.cli.output import print_json, warn, warn_all
    from orbit.config.load import load_config
    from orbit.sessions.lookup import find_session
    from orbit.sessions.monitor import take_snapshot
    from orbit.text import plain

    config, warnings = load_config()
    warn_all(warnings)
    session = find_session(take_snapshot(config).sessions, arguments.id)
    top, since, patch, is_cut = changes_of(session, arguments.uncommitted)
    text = patch.decode(errors="replace")
    if arguments.json:
        print_json({"checkout": top, "since": since, "patch": text, "cut": is_cut})
    elif sys.stdout.isatty():
        print(plain(text), end="")
    else:
        sys.stdout.buffer.write(patch)
    if is_cut:
        warn(f"the patch is cut off here; run `git diff` in {top} for all of it")
    return int(is_cut)
