import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from lab import wheels
from lab.sandbox import Sandbox

# What the dashboard imports. Leaving out the rest makes each install several times quicker.
NEEDED = ["msgspec", "packaging", "psutil", "stringzilla", "textual"]
FOR_WAVES = ["aiohttp", "pyyaml", "watchfiles"]


@pytest.fixture(scope="session")
def wheelhouse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    wheels.pack(folder, *NEEDED, *FOR_WAVES, "hatchling", "pip")
    return folder


@dataclass
class Upstream:
    """A git repository of orbit's source, to install from and to publish releases in."""

    sandbox: Sandbox
    path: Path

    @property
    def url(self) -> str:
        return f"git+file://{self.path}"

    def install_with_waves(self):
        self.sandbox.run("uv", "tool", "install", self.url, "--with", ",".join(FOR_WAVES))

    def git(self, *words):
        self.sandbox.run("git", *words, cwd=self.path)

    def release(self, version, tag=None):
        wheels.set_version(self.path, version)
        self.git("add", ".")
        self.git("commit", "-qm", version, "--allow-empty")
        self.git("tag", tag or f"v{version}")


@pytest.fixture
def upstream(sandbox, wheelhouse):
    path = sandbox.root / "upstream"
    wheels.copy_source(path)
    project = path / "pyproject.toml"
    fewer = f"\ndependencies = {json.dumps(NEEDED)}\n"
    project.write_text(re.sub(r"(?s)\ndependencies = \[.*?\n\]\n", fewer, project.read_text()))
    programs = sandbox.home / ".local/bin"
    programs.mkdir(parents=True)
    (programs / "uv").symlink_to(wheels.UV)
    sandbox.env |= wheels.offline(wheelhouse)
    sandbox.env["PATH"] = os.pathsep.join((str(programs), sandbox.env["PATH"]))
    del sandbox.env["ORBIT_NO_UPDATE"]
    repository = Upstream(sandbox, path)
    repository.git("init", "-q")
    repository.release("0.1.0")
    return repository
