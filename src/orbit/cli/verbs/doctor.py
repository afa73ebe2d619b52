"""Check tmux, the agents, the terminal and the config, and say how to mend each fault"""

from argparse import ArgumentParser, Namespace

from orbit.cli.output import print_json, wants_colour
from orbit.text import one_line

_MARKS = {"ok": ("✓", 32), "warn": ("!", 33), "fail": ("✗", 31)}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def run(arguments: Namespace) -> int:
    from orbit.doctor.check import worst
    from orbit.doctor.examine import examine

    checks = examine()
    if arguments.json:
        print_json({"status": worst(checks), "checks": [check._asdict() for check in checks]})
    else:
        width = max(len(check.name) for check in checks)
        for check in checks:
            mark, colour = _MARKS[check.status]
            mark = f"\x1b[{colour}m{mark}\x1b[0m" if wants_colour() else mark
            print(f"{mark} {check.name:{width}}  {one_line(check.detail)}")
            if check.remedy:
                print(f"  {'':{width}}  → {one_line(check.remedy)}")
    return int(worst(checks) == "fail")
