"""`uv tool`, whose receipt records what was asked for and from which indexes."""

import os
import re
import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from orbit.config.tables import read_toml
from orbit.update import builds, programs
from orbit.update.sources import (
    DISTRIBUTION,
    LeftAlone,
    Release,
    Repository,
    from_index,
    refuse_if_pinned,
)

RECEIPT = os.path.join(sys.prefix, "uv-receipt.toml")


class UvTool:
    name = "uv tool"
    script = os.path.join(sys.prefix, "bin", "orbit")

    def __init__(self, repository: Repository | None) -> None:
        receipt = read_toml(RECEIPT).get("tool", {})
        own, *others = receipt.get("requirements") or [{}]
        if own.get("name") != DISTRIBUTION:
            raise LeftAlone("it is part of another uv tool; upgrade that one")
        limits = (own, *receipt.get("constraints", ()), *receipt.get("overrides", ()))
        for limit in limits:
            if limit["name"] == DISTRIBUTION and limit.get("specifier"):
                raise LeftAlone(f"you pinned it to {limit['specifier']}; reinstall it unpinned")
        # Pinning the commit that is already installed changes nothing but the receipt.
        for name, revision in parse_qsl(urlsplit(own.get("git", "")).query):
            if name in ("rev", "tag", "branch"):
                refuse_if_pinned(revision)
        plain = all(other.keys() <= {"name", "extras", "specifier"} for other in others)
        if repository and not (plain and receipt.keys().isdisjoint({"constraints", "overrides"})):
            raise LeftAlone("it has uv options that an update would lose; reinstall it by hand")
        self._repository = repository
        self._with = [f"--with={_requirement(other)}" for other in others]
        self._indexes = list(_index_flags(receipt.get("options", {})))
        if not repository and _places(self._indexes) > 1:
            raise LeftAlone(
                f"uv had several indexes to take it from; run `uv tool upgrade {DISTRIBUTION}`"
            )
        self._links = [entry["install-path"] for entry in receipt.get("entrypoints", ())]
        self._variables = {
            **({} if repository else programs.NO_OTHER_INDEX),
            "UV_TOOL_DIR": os.path.dirname(sys.prefix),
            "UV_TOOL_BIN_DIR": os.path.dirname(self._links[0]) if self._links else None,
        }

    def newest(self) -> Release | None:
        if self._repository:
            return self._repository.newest()
        with builds.scratch() as folder:
            with open(wanted := f"{folder}/wanted.txt", "w", encoding="utf-8") as file:
                file.write(DISTRIBUTION)
            resolve = ("pip", "compile", "--no-deps", "--no-cache", "--python", sys.executable)
            pins = self._uv(*resolve, *self._indexes, wanted)
        return from_index(re.findall(rf"(?m)^{DISTRIBUTION}==(\S+)", pins))

    def install(self, release: Release) -> None:
        wanted = (*self._indexes, release.requirement)
        trial = (programs.find("uv"), "pip", "install", "--python", sys.executable, *wanted)
        builds.rehearse(trial, release.version, self._variables)
        with builds.undone_on_failure(sys.prefix, self._links):
            if self._repository:
                # Naming the same interpreter keeps the environment, which running waves use.
                python = os.path.realpath(sys.executable)
                self._uv("tool", "install", "--python", python, *self._with, *wanted)
            else:
                self._uv("tool", "upgrade", DISTRIBUTION)
            builds.confirm([self.script], release.version)

    def _uv(self, *words: str) -> str:
        return programs.run(programs.find("uv"), *words, variables=self._variables)


def _requirement(entry: dict[str, Any]) -> str:
    extras = f"[{','.join(entry['extras'])}]" if entry.get("extras") else ""
    return f"{entry['name']}{extras}{entry.get('specifier', '')}"


def _places(flags: list[str]) -> int:
    """How many places uv looks in, given these flags."""
    names = [flag.partition("=")[0] for flag in flags]
    indexes = 1 + names.count("--index") + names.count("--extra-index-url")
    return names.count("--find-links") + (0 if "--no-index" in names else indexes)


def _index_flags(options: dict[str, Any]) -> Iterator[str]:
    for index in options.get("index", ()):
        if not index.get("explicit"):
            name = f"{index['name']}=" if "name" in index else ""
            yield f"--{'default-index' if index.get('default') else 'index'}={name}{index['url']}"
    for key in ("index-url", "index-strategy", "keyring-provider", "exclude-newer"):
        if isinstance(options.get(key), str):
            yield f"--{key}={options[key]}"
    for key in ("extra-index-url", "find-links"):
        yield from (f"--{key}={url}" for url in options.get(key, ()))
    if options.get("no-index"):
        yield "--no-index"
