"""Run several agents on one repository, each on its own branch and worktree.

`git paw` is another name for this command.
"""

from argparse import ArgumentParser, Namespace

from orbit.cli.wave import main


def configure(parser: ArgumentParser) -> None:
    main.add_verbs(parser)


def run(arguments: Namespace) -> int:
    if "wave_verb" not in arguments:
        return main.run([])
    return int(arguments.wave_verb.run(arguments))
