"""Print a completion script for bash, zsh or fish"""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def run(arguments: Namespace) -> int:
    import shtab

    from orbit.cli.parser import full_parser

    print(shtab.complete(full_parser(), arguments.shell))
    return 0
