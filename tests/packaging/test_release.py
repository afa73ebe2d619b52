import hashlib
import json
import os
import shutil
import sys
import tarfile
import zipfile

import pytest

from lab import wheels
from lab.sandbox import REPOSITORY, TOOLS
from lab.waiting import eventually
from orbit import __version__

RELEASE = REPOSITORY / "packaging/release.sh"


def test_a_release_installs_from_its_wheel_and_its_dashboard_runs(sandbox):
    dist, house = sandbox.root / "dist", sandbox.root / "wheels"
    sandbox.run(RELEASE, f"v{__version__}", dist)
    [wheel], [sdist] = dist.glob("*.whl"), dist.glob("*.tar.gz")

    sums = [f"{hashlib.sha256(f.read_bytes()).hexdigest()}  {f.name}" for f in (wheel, sdist)]
    assert (dist / "SHA256SUMS").read_text().splitlines() == sums
    assert (dist / "notes.md").read_text().strip()
    with zipfile.ZipFile(wheel) as built, tarfile.open(sdist) as source:
        packed = {name for name in built.namelist() if name.startswith("orbit/")}
        assert packed == {name.partition("/src/")[2] for name in source.getnames()} - {""}

    wheels.pack(house, "orbit-agents")
    sandbox.run(wheels.UV, "tool", "install", wheel, env=wheels.offline(house))
    orbit = sandbox.home / ".local/bin/orbit"
    dashboard = sandbox.terminal(orbit)
    dashboard.wait_for("SESSIONS")
    eventually((sandbox.home / ".config/orbit/config.toml").exists, explain=dashboard.screen)
    assert "start" in sandbox.run(orbit.with_name("git-paw"), "--help").stdout
    left_alone = json.loads(sandbox.run(orbit, "update", "--json", check=False).stdout)
    assert "installed from a file" in left_alone["message"]


def test_a_tag_that_is_not_the_version_is_refused(sandbox):
    done = sandbox.run(RELEASE, "v99.0.0", sandbox.root / "dist", check=False)

    assert done.returncode == 1
    assert __version__ in done.stderr
    assert not (sandbox.root / "dist").exists()


def test_the_formula_is_ruby_and_names_each_archive_with_its_checksum(sandbox):
    sdist, lock = sandbox.root / "orbit_agents-1.0.0.tar.gz", sandbox.root / "pylock.toml"
    sdist.write_bytes(b"archive")
    lock.write_text(
        '[[packages]]\nname = "attrs"\nversion = "26.2.0"\n'
        'sdist = { url = "https://example.invalid/attrs.tar.gz", hashes = { sha256 = "abc" } }\n'
    )
    command = (sys.executable, REPOSITORY / "packaging/formula.py", "https://example.invalid/o")

    formula = sandbox.run(*command, "v1.0.0", sdist, lock).stdout

    assert sandbox.run("ruby", "-c", stdin=formula).stdout == "Syntax OK\n"
    assert f'/o/releases/download/v1.0.0/{sdist.name}"' in formula
    assert f'sha256 "{hashlib.sha256(b"archive").hexdigest()}"' in formula
    assert '"attrs" do\n    url "https://example.invalid/attrs.tar.gz"\n    sha256 "abc"' in formula


def test_the_workflows_pass_actionlint(sandbox):
    path = f"{TOOLS}/tmux/bin:{os.environ['PATH']}"
    if not shutil.which("actionlint", path=path):
        pytest.skip("actionlint is not installed; `make rig` gets it with micromamba")

    done = sandbox.run("actionlint", "-verbose", cwd=REPOSITORY, env={"PATH": path})

    assert "Found 0 errors in 2 files" in done.stderr
