"""Remove a CLI that `add-cli` added."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name")


def run(arguments: Namespace) -> int:
    from orbit.cli.wave import asking
    from orbit.wave.config import editing, load

    editing.remove_cli(arguments.name)
    asking.say(f"Removed {arguments.name} from {load.global_path()}")
    return 0
