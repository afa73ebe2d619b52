"""Build argument parsers, importing no more verbs than the command line needs."""

import argparse
import os
import sys
from argparse import ArgumentParser, HelpFormatter, Namespace
from importlib import import_module
from typing import Any, NoReturn, Protocol, cast

from orbit.cli import verbs
from orbit.errors import UsageError

# orbit speaks only English, and looking for translations is a twentieth of a short command's time.
argparse._ = lambda message: message  # type: ignore[attr-defined]

# What people try first, for which the nearest spelling would mislead.
_MEANT = {
    "list ls ps sessions": "--list",
    "attach open": "resume",
    "stop": "kill",
    "start run": "new",
    "unpin": "pin --undo",
    "unhide": "hide --undo",
    "version": "--version",
}


class Command(Protocol):
    def configure(self, parser: ArgumentParser) -> None: ...

    def run(self, arguments: Namespace) -> int: ...


class _Formatter(HelpFormatter):
    def _fill_text(self, text: str, width: int, indent: str) -> str:
        """Keep paragraphs apart."""
        fill = super()._fill_text
        return "\n\n".join(fill(paragraph, width, indent) for paragraph in text.split("\n\n"))


class Parser(ArgumentParser):
    """Reports a mistake in one line."""

    def __init__(self, **options: Any) -> None:
        # With no width given, each added argument imports shutil to ask for the terminal's.
        options.setdefault("formatter_class", lambda prog: _Formatter(prog, width=_width()))
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


def _width() -> int:
    return min(100, os.get_terminal_size().columns or 100) - 2 if sys.stdout.isatty() else 98


def verb_names() -> list[str]:
    names = os.listdir(verbs.__path__[0])
    return sorted(name.removesuffix(".py") for name in names if not name.startswith(("_", ".")))


def _command(module: str) -> Command:
    return cast(Command, import_module(f"orbit.cli.{module}"))


def full_parser() -> Parser:
    """Every verb at once, for help and for shell completion."""
    root = _command("root")
    parser = Parser(prog="orbit", description=root.__doc__)
    root.configure(parser)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in verb_names():
        verb = _command(f"verbs.{name}")
        summary = (verb.__doc__ or "").partition("\n")[0].removesuffix(".")
        verb.configure(subparsers.add_parser(name, help=summary, description=verb.__doc__))
    return parser


def _hint(name: str) -> str:
    from orbit.config.load import config_path
    from orbit.config.tables import suggestion
    from orbit.paths import tilde

    if name == "config":
        return f"; the settings are in {tilde(config_path())}"
    for tried, meant in _MEANT.items():
        if name in tried.split():
            return f"; did you mean `orbit {meant}`?"
    return suggestion(name, verb_names()) or "; see `orbit --help`"


def parse(words: list[str]) -> tuple[Command, Namespace]:
    """The command that `words` name, and its arguments."""
    if words[:1] in (["-h"], ["--help"], ["help"]):
        full_parser().parse_args([*words[1:2], "--help"])
    if words and not words[0].startswith("-"):
        name, *words = words
        if name not in verb_names():
            raise UsageError(f"unknown command {name!r}{_hint(name)}")
        command, program = _command(f"verbs.{name}"), f"orbit {name}"
    else:
        command, program = _command("root"), "orbit"
    parser = Parser(prog=program, description=command.__doc__)
    command.configure(parser)
    # A script's `-- "$@"` may leave nothing after the dashes, which argparse 3.11 refuses.
    bare = words[-1:] == ["--"] and words.count("--") == 1
    return command, parser.parse_args(words[:-1] if bare else words)
