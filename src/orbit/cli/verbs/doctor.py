"""Check tmux, the agents, the terminal and the config, and say how to mend each fault"""

import os
import sys
from argparse import ArgumentParser, Namespace

from orbit.cli.output import print_json, wants_colour
from orbit.text import one_line

_MARKS = {"ok": ("✓", 32), "warn": ("!", 33), "fail": ("✗", 31)}
_UNUSED = ("·", 2)
_NARROWEST = 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def run(arguments: Namespace) -> int:
    from orbit.doctor.check import worst
    from orbit.doctor.examine import examine
    from orbit.doctor.programs import NOT_INSTALLED

    checks = examine()
    if arguments.json:
        print_json({"status": worst(checks), "checks": [check._asdict() for check in checks]})
    else:
        width = max(len(check.name) for check in checks)
        for check in checks:
            mark, colour = _UNUSED if check.detail == NOT_INSTALLED else _MARKS[check.status]
            mark = f"\x1b[{colour}m{mark}\x1b[0m" if wants_colour() else mark
            print(f"{mark} {check.name:{width}}  {_wrapped(check.detail, width + 4)}")
            if check.remedy:
                print(f"  {'':{width}}  → {_wrapped(check.remedy, width + 6)}")
    return int(worst(checks) == "fail")


def _wrapped(text: str, indent: int) -> str:
    """Text that starts in this column, and keeps to it on a terminal. Paths stay whole."""
    from textwrap import wrap

    room = os.get_terminal_size().columns - indent if sys.stdout.isatty() else 0
    if room < _NARROWEST:
        return one_line(text)
    lines = wrap(one_line(text), room, break_long_words=False, break_on_hyphens=False)
    return f"\n{'':{indent}}".join(lines)
