"""Read the user's wave config and the repository's, and merge them key by key."""

import ipaddress
import os
import shlex
from typing import NamedTuple, get_args

from orbit import paths
from orbit.config.tables import build, read_toml
from orbit.errors import OrbitError
from orbit.wave.config import trust
from orbit.wave.config.settings import Approval, WaveConfig
from orbit.wave.names import FOLDER


class Loaded(NamedTuple):
    config: WaveConfig
    # About keys that mean nothing.
    warnings: list[str]
    # What the repository's file asks for that the user has not trusted. `config` leaves it out.
    untrusted: dict[trust.Key, str]
    # The tables that either file has: some defaults depend on whether the user has chosen.
    tables: frozenset[str]


def global_path() -> str:
    return os.path.normpath(paths.config("..", "git-paw", "config.toml"))


def repo_config_path(repo_path: str) -> str:
    return os.path.join(repo_path, FOLDER, "config.toml")


def load_wave_config(repo_path: str | None) -> Loaded:
    """The settings for a repository, or with None the user's alone. A bad value raises."""
    warnings: list[str] = []
    table = _read(global_path(), warnings)
    untrusted: dict[trust.Key, str] = {}
    if repo_path:
        local = _read(repo_config_path(repo_path), warnings)
        untrusted = trust.untrusted(repo_path, local)
        table = _merge(table, local, untrusted)
    return Loaded(build(WaveConfig, table, "", []), warnings, untrusted, frozenset(table))


def _merge(
    base: trust.Table, over: trust.Table, skip: dict[trust.Key, str], above: trust.Key = ()
) -> trust.Table:
    merged = dict(base)
    for name, value in over.items():
        key = (*above, name)
        if isinstance(value, dict):
            below = base.get(name)
            merged[name] = _merge(below if isinstance(below, dict) else {}, value, skip, key)
        elif key not in skip:
            merged[name] = value
    return merged


def _read(path: str, warnings: list[str]) -> trust.Table:
    """One file, checked by itself so that an error names it."""
    table = read_toml(path)
    if fault := _fault(build(WaveConfig, table, path, warnings)):
        raise OrbitError(f"{path}: {fault}")
    return table


def _fault(config: WaveConfig) -> str | None:
    if config.broker.port > 65535:
        return f"broker.port is {config.broker.port}, but must be 65535 or less"
    if not _is_loopback(config.broker.bind):
        return f'broker.bind is {config.broker.bind!r}, but must be loopback, such as "127.0.0.1"'
    for name, cli in config.clis.items():
        for level in cli.approval_args:
            if level not in get_args(Approval):
                levels = ", ".join(get_args(Approval))
                return f"clis.{name}.approval_args has the level {level!r}; choose from {levels}"
        for line in (cli.command, *cli.approval_args.values()):
            try:
                shlex.split(line)
            except ValueError as error:
                return f"clis.{name} has {line!r}, which a shell could not read: {error}"
    return None


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
