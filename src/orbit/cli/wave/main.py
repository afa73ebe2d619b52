"""One parser behind `orbit wave` and `git paw`. It imports only the verb that is called."""

import os
import sys
from argparse import ArgumentParser
from importlib import import_module
from typing import cast

from orbit import __version__
from orbit.cli.main import guarded
from orbit.cli.parser import Command, Parser
from orbit.cli.wave import verbs
from orbit.errors import UsageError

DESCRIPTION = "Run several agents on one repository, each on its own branch and worktree."
# The names under which a wave's own panes run these two.
ALIASES = {"__broker": "broker", "__dashboard": "dashboard"}


def main(program: str = "git paw") -> int:
    return guarded(lambda: run(sys.argv[1:], program))


def verb_names() -> list[str]:
    files = (name for name in os.listdir(verbs.__path__[0]) if not name.startswith(("_", ".")))
    return sorted(name.removesuffix(".py").replace("_", "-") for name in files)


def _verb(name: str) -> Command:
    return cast(Command, import_module(f"{verbs.__name__}.{name.replace('-', '_')}"))


def add_verbs(parser: ArgumentParser) -> None:
    """Every verb at once, for help and for shell completion."""
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in verb_names():
        verb = _verb(name)
        summary = (verb.__doc__ or "").partition("\n")[0]
        aliases = [alias for alias, target in ALIASES.items() if target == name]
        subparser = subparsers.add_parser(
            name, aliases=aliases, help=summary, description=verb.__doc__
        )
        verb.configure(subparser)
        subparser.set_defaults(wave_verb=verb)


def run(words: list[str], program: str = "orbit wave") -> int:
    name, *rest = words or ["help"]
    name = ALIASES.get(name, name)
    if name in ("--version", "-V"):
        print(f"orbit {__version__}")
        return 0
    if name in ("-h", "--help", "help"):
        parser = Parser(prog=program, description=DESCRIPTION)
        add_verbs(parser)
        parser.parse_args([*rest[:1], "--help"])
    if name not in verb_names():
        from orbit.config.tables import suggestion

        hint = suggestion(name, verb_names()) or f"; see `{program} help`"
        raise UsageError(f"unknown command {name!r}{hint}")
    verb = _verb(name)
    parser = Parser(prog=f"{program} {name}", description=verb.__doc__)
    verb.configure(parser)
    return verb.run(parser.parse_args(rest))
