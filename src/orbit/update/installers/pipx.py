"""pipx, whose metadata records the package as it was asked for and the arguments for pip."""

import json
import os
import shlex
import shutil
import sys
from argparse import ArgumentParser

from packaging.utils import canonicalize_name

from orbit.update import builds, programs
from orbit.update.installers.pip import install_command
from orbit.update.sources import (
    DISTRIBUTION,
    LeftAlone,
    Release,
    Repository,
    from_index,
    refuse_if_pinned,
)

METADATA = os.path.join(sys.prefix, "pipx_metadata.json")


class Pipx:
    name = "pipx"
    script = os.path.join(sys.prefix, "bin", "orbit")

    def __init__(self, repository: Repository | None, backend: str) -> None:
        with open(METADATA, encoding="utf-8") as file:
            package = json.load(file)["main_package"]
        if canonicalize_name(package["package"]) != DISTRIBUTION:
            raise LeftAlone("it is part of another pipx package; upgrade that one")
        self._repository, self._backend = repository, backend
        self._arguments: list[str] = package["pip_args"]
        self._suffix: str = package.get("suffix", "")
        if repository:
            refuse_if_pinned(repository.revision)
        named = canonicalize_name(package["package_or_url"]) == DISTRIBUTION
        if package.get("pinned") or not (repository or named):
            raise LeftAlone("you pinned it in pipx; unpin it, or reinstall it unpinned")
        if not (repository or _names_one_index(self._arguments)):
            raise LeftAlone(
                f"pipx did not record which index it came from; run `pipx upgrade {DISTRIBUTION}`"
            )
        link = shutil.which(f"orbit{self._suffix}") or ""
        self._links = [link] if link and os.path.samefile(link, self.script) else []
        self._variables = {
            **({} if repository else programs.NO_OTHER_INDEX),
            "PIPX_HOME": os.path.dirname(os.path.dirname(sys.prefix)),
        }

    def newest(self) -> Release | None:
        if self._repository:
            return self._repository.newest()
        with builds.scratch() as folder:
            fetch = (*install_command(self._backend), "--no-deps", "--target", folder)
            programs.run(*fetch, *self._arguments, DISTRIBUTION, variables=self._variables)
            names = [name for name in os.listdir(folder) if name.endswith(".dist-info")]
        return from_index(name.removesuffix(".dist-info").partition("-")[2] for name in names)

    def install(self, release: Release) -> None:
        trial = (*install_command(self._backend), *self._arguments, release.requirement)
        builds.rehearse(trial, release.version, self._variables)
        if self._repository:
            words = ["install", "--force", f"--suffix={self._suffix}", release.requirement]
        else:
            words = ["upgrade", DISTRIBUTION + self._suffix]
        words += [f"--pip-args={shlex.join(self._arguments)}"] if self._arguments else []
        with builds.undone_on_failure(sys.prefix, self._links):
            programs.run(programs.find("pipx"), *words, variables=self._variables)
            builds.confirm([self.script], release.version)


def _names_one_index(arguments: list[str]) -> bool:
    """With several, pip takes the highest version from any of them."""
    parser = ArgumentParser(add_help=False)
    parser.add_argument("-i", "--index-url")
    parser.add_argument("--extra-index-url", "-f", "--find-links", dest="another")
    known, _ = parser.parse_known_args(arguments)
    return bool(known.index_url) and not known.another
