"""Where a copy came from, and the newest release there."""

import re
import sys
from collections.abc import Iterable
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from orbit import paths
from orbit.errors import OrbitError
from orbit.records import documents
from orbit.update import programs

DISTRIBUTION = "orbit-agents"
# orbit names a tag in full, unlike a user who pins one.
_TAGS = "refs/tags/"
_VERSION = 1


class LeftAlone(OrbitError):
    """This copy is not orbit's to update. The message says why, and what to do instead."""


class Release(NamedTuple):
    version: Version
    # What an installer is asked for.
    requirement: str
    # Its git revision, if it has one.
    revision: str = ""


class Repository(NamedTuple):
    url: str
    subdirectory: str
    # What the installer was asked for when it last changed the files. Empty: no revision.
    revision: str

    def newest(self) -> Release | None:
        listing = programs.run(
            "git", "ls-remote", "--tags", "--refs", "--", self.url, f"{_TAGS}v*", timeout=60
        )
        tag = highest(re.findall(rf"(?m)\t{_TAGS}(v[\w.+]+)$", listing))
        if tag is None:
            return None
        fragment = f"#subdirectory={self.subdirectory}" if self.subdirectory else ""
        requirement = f"{DISTRIBUTION} @ git+{self.url}@{_TAGS}{tag}{fragment}"
        return Release(Version(tag), requirement, _TAGS + tag)


def highest(names: Iterable[str]) -> str | None:
    """The name of the highest final release."""
    versions = {}
    for name in names:
        try:
            versions[Version(name)] = name
        except InvalidVersion:
            continue
    finals = [version for version in versions if not version.is_prerelease]
    return versions[max(finals)] if finals else None


def from_index(names: Iterable[str]) -> Release | None:
    name = highest(names)
    return Release(Version(name), f"{DISTRIBUTION}=={name}") if name else None


def _record_path() -> str:
    return paths.state("updates.json")


def remember(release: Release) -> None:
    """Note that orbit, not the user, is choosing this tag."""
    if release.revision:
        with documents.editing(_record_path(), _VERSION) as chosen:
            chosen[sys.prefix] = sorted({*chosen.get(sys.prefix, ()), release.revision})


def refuse_if_pinned(revision: str) -> None:
    """A tag, branch or commit is a pin, unless orbit chose it."""
    chosen = documents.read(_record_path(), _VERSION).get(sys.prefix, ())
    if revision not in ("", "HEAD", *chosen):
        raise LeftAlone(f"you pinned it to {revision}; reinstall it without that to follow tags")
