"""Print the git changes in a session's checkout, untracked files included.

On a branch of its own, that is all since it left the default branch.
"""

import sys
from argparse import ArgumentParser, Namespace

from orbit.cli import naming
from orbit.cli.output import print_json, wants_colour, warn
from orbit.text import plain

# By how a line starts. The first match counts.
_COLOURS = {"diff ": "1", "+++ ": "1", "--- ": "1", "+": "32", "-": "31", "@@": "36"}


def configure(parser: ArgumentParser) -> None:
    naming.add_id(parser)
    parser.add_argument("--uncommitted", action="store_true", help="leave out the branch's commits")
    parser.add_argument("--json", action="store_true", help="print the patch and its base as JSON")


def run(arguments: Namespace) -> int:
    from orbit.actions.changes import changes_of

    session, _ = naming.named_session(arguments)
    top, since, patch, is_cut = changes_of(session, arguments.uncommitted)
    text = patch.decode(errors="replace")
    if arguments.json:
        print_json({"checkout": top, "since": since, "patch": text, "cut": is_cut})
    elif sys.stdout.isatty():
        lines = plain(text).splitlines()
        sys.stdout.writelines(f"{_coloured(line) if wants_colour() else line}\n" for line in lines)
    else:
        sys.stdout.buffer.write(patch)
    if is_cut:
        warn(f"the patch is cut off here; run `git diff` in {top} for all of it")
    return int(is_cut)


def _coloured(line: str) -> str:
    code = next((code for start, code in _COLOURS.items() if line.startswith(start)), None)
    return f"\x1b[{code}m{line}\x1b[m" if code else line
