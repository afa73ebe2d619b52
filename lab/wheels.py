"""Install orbit with no network: pack this environment's packages back into wheels."""

import os
import re
import shutil
import sys
import zipfile
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lab.sandbox import REPOSITORY, TOOLS

UV = TOOLS / "uv/bin/uv"
_WRITTEN_BY_INSTALLERS = ("INSTALLER", "REQUESTED", "direct_url.json")


def pack(folder: Path, *names: str) -> None:
    """Fill `folder` with wheels of these packages and of all that they need."""
    installed = {canonicalize_name(found.name): found for found in distributions()}
    wanted, seen = [Requirement(name) for name in names], set()
    for requirement in wanted:
        name = canonicalize_name(requirement.name)
        for extra in ("", *requirement.extras):
            if (name, extra) in seen:
                continue
            seen.add((name, extra))
            needs = map(Requirement, installed[name].requires or ())
            wanted += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    folder.mkdir(parents=True, exist_ok=True)
    for name in {name for name, _ in seen} - {"orbit-agents"}:
        _pack_one(installed[name], folder)


def _pack_one(package: Distribution, folder: Path) -> None:
    tag = re.findall(r"(?m)^Tag: (.+)$", package.read_text("WHEEL"))[-1]
    name = canonicalize_name(package.name).replace("-", "_")
    with zipfile.ZipFile(folder / f"{name}-{package.version}-{tag}.whl", "w") as wheel:
        for file in package.files:
            generated = file.suffix == ".pyc" or file.name in _WRITTEN_BY_INSTALLERS
            if not generated and file.parts[0] != "..":
                wheel.write(file.locate(), str(file))


def offline(folder: Path) -> dict[str, str]:
    """Variables that make uv, pip and pipx install from `folder` alone, for this Python."""
    return {
        **{f"{tool}_FIND_LINKS": str(folder) for tool in ("UV", "PIP")},
        **{f"{tool}_NO_INDEX": "1" for tool in ("UV", "PIP")},
        "UV_OFFLINE": "1",
        "UV_PYTHON": os.path.realpath(sys.executable),
        "PIP_COMPILE": "0",
    }


def copy_source(destination: Path) -> None:
    """What a build needs of this checkout."""
    shutil.copytree(
        REPOSITORY / "src", destination / "src", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", "LICENSE", "NOTICE"):
        shutil.copy(REPOSITORY / name, destination)


def set_version(source: Path, version: str) -> None:
    path = source / "src/orbit/__init__.py"
    path.write_text(re.sub(r'__version__ = ".*"', f'__version__ = "{version}"', path.read_text()))
