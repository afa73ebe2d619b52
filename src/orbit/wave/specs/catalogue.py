"""Find a repository's specs, and pick among them by name."""

import os
from collections.abc import Sequence
from importlib import import_module

from orbit.errors import OrbitError
from orbit.git.worktrees import uncommitted
from orbit.wave.config.load import Loaded
from orbit.wave.specs.documents import Unit


def scan(repo: str, loaded: Loaded, spec_format: str | None) -> list[Unit]:
    """Every unit that has work left. The format is the flag's or the config's, never a guess."""
    settings = loaded.config.specs
    if not spec_format and "specs" not in loaded.tables:
        raise OrbitError("say which format the specs have, with --specs-format or [specs] type")
    name = spec_format or settings.type
    reader = import_module(f"{__package__}.{name}")
    wanted = (settings.dir,) if settings.dir else reader.FOLDERS
    paths = (os.path.realpath(os.path.join(repo, folder)) for folder in wanted)
    folder = next(filter(os.path.isdir, paths), None)
    if not folder:
        raise OrbitError(f"{repo} has no folder {' or '.join(wanted)}; set [specs] dir")
    if not f"{folder}/".startswith(f"{repo}/"):
        raise OrbitError(f"the specs folder {folder} is outside the repository")
    units = list(reader.units(folder, loaded.config.branch_prefix))
    if not units:
        raise OrbitError(f"{folder} has no {name} spec with work left")
    return units


def select(units: list[Unit], names: Sequence[str]) -> list[Unit]:
    return list(dict.fromkeys(unit for name in names for unit in _named(units, name)))


def _named(units: list[Unit], name: str) -> list[Unit]:
    """An exact id, else a feature's name, else the number that opens one feature's name."""
    if exact := [u for u in units if u.id == name] or [u for u in units if u.feature == name]:
        return exact
    numbered = [u for u in units if name.isdigit() and u.feature.partition("-")[0] == name]
    features = sorted({unit.feature for unit in numbered})
    if len(features) > 1:
        raise OrbitError(f"{name!r} could mean {' or '.join(features)}; give the whole name")
    if not numbered:
        raise OrbitError(
            f"no spec is called {name!r}; choose from {', '.join(u.id for u in units)}"
        )
    return numbered


def uncommitted_sources(repo: str, units: list[Unit]) -> list[str]:
    """Spec files that the new worktrees will lack, or have in an older form."""
    sources = tuple(f"{os.path.relpath(unit.source, repo)}/" for unit in units)
    return [path for path in uncommitted(repo) if f"{path}/".startswith(sources)]
