"""Change the `[clis]` tables of the user's own file, keeping their comments and layout."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tomlkit

from orbit.errors import OrbitError
from orbit.files import write_atomic
from orbit.wave.config.load import global_path, load_wave_config


@contextmanager
def _clis() -> Iterator[Any]:
    # A file that does not load is reported, and left as it is.
    load_wave_config(None)
    text = ""
    if os.path.exists(global_path()):
        with open(global_path(), encoding="utf-8-sig") as file:
            text = file.read()
    document = tomlkit.parse(text)
    if "clis" not in document:
        document["clis"] = tomlkit.table(is_super_table=True)
    yield document["clis"]
    write_atomic(global_path(), tomlkit.dumps(document).encode())


def add_cli(name: str, command: str, display_name: str | None) -> None:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise OrbitError(f"{name!r} cannot name a CLI; use letters, digits, dots and dashes")
    try:
        words = [command] if os.path.isfile(command) else shlex.split(command)
    except ValueError as error:
        raise OrbitError(f"a shell could not read {command!r}: {error}") from None
    if not words or not shutil.which(program := os.path.expanduser(words[0])):
        raise OrbitError(f"{command!r} does not start with a program that is installed")
    # The command will run in each worktree, not here.
    words[0] = os.path.abspath(program) if "/" in program else program
    with _clis() as clis:
        if name not in clis:
            clis[name] = {}
        clis[name]["command"] = shlex.join(words)
        if display_name:
            clis[name]["display_name"] = display_name


def remove_cli(name: str) -> None:
    with _clis() as clis:
        if name not in clis:
            raise OrbitError(f"{global_path()} has no CLI called {name!r}")
        del clis[name]
