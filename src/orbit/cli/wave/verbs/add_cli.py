"""Teach waves another agent CLI, in your own config."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="what --cli will call it")
    parser.add_argument("command", help="its program and arguments, as one quoted word")
    parser.add_argument("--display-name", metavar="TEXT", help="what `list-clis` will call it")


def run(arguments: Namespace) -> int:
    from orbit.cli.wave import asking
    from orbit.wave.config import editing, load

    editing.add_cli(arguments.name, arguments.command, arguments.display_name)
    asking.say(f"Added {arguments.name} to {load.global_path()}")
    return 0
