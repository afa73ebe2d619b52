"""Homebrew. A copy lives in PREFIX/Cellar/FORMULA/VERSION/libexec."""

import json
import os
import re
import sys

from orbit.update import builds, programs
from orbit.update.sources import LeftAlone, Release, from_index

# Without its clean-up, an upgrade leaves the old version's files to the waves that run from them.
_VARIABLES = {"HOMEBREW_NO_INSTALL_CLEANUP": "1", "HOMEBREW_NO_AUTO_UPDATE": "1"}


def keg() -> re.Match[str] | None:
    return re.fullmatch(r"((.+)/Cellar/([^/]+)/[^/]+)/libexec", os.path.realpath(sys.prefix))


class Brew:
    name = "Homebrew"

    def __init__(self, found: re.Match[str]) -> None:
        folder, prefix, formula = found.groups()
        with open(f"{folder}/INSTALL_RECEIPT.json", encoding="utf-8") as file:
            source = json.load(file)["source"]
        if source.get("spec") == "head" or not source.get("tap"):
            raise LeftAlone("it is not a tap's release; upgrade it the way you installed it")
        if os.path.lexists(f"{prefix}/var/homebrew/pinned/{formula}"):
            raise LeftAlone(f"you pinned it; run `brew unpin {formula}`")
        # In full, so that no other tap's formula of this name is taken for it.
        self._formula = f"{source['tap']}/{formula}"
        self._brew = f"{prefix}/bin/brew"
        self.script = f"{prefix}/opt/{formula}/bin/orbit"

    def newest(self) -> Release | None:
        programs.run(self._brew, "update", "--quiet")
        report = json.loads(self._run("info", "--json=v2"))
        return from_index(formula["versions"]["stable"] for formula in report["formulae"])

    def install(self, release: Release) -> None:
        self._run("upgrade")
        builds.confirm([self.script], release.version)

    def _run(self, *words: str) -> str:
        return programs.run(self._brew, *words, "--formula", self._formula, variables=_VARIABLES)
