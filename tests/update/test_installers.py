import json
import shutil
import signal
import sys

import pytest

from lab import wheels
from lab.waiting import eventually
from orbit.errors import OrbitError
from orbit.update import builds, schedule
from orbit.update.sources import highest


def update(sandbox, orbit="orbit", *flags, **options):
    done = sandbox.run(orbit, "update", "--json", *flags, check=False, **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def version(sandbox, orbit="orbit"):
    return sandbox.run(orbit, "--version").stdout.split()[-1]


def publish(sandbox, upstream, index, others=()):
    """Add the source as it stands, and other wheels, to a folder laid out as a package index."""
    built = sandbox.root / "built"
    sandbox.run(
        sys.executable, "-m", "hatchling", "build", "-twheel", "-d", built, cwd=upstream.path
    )
    for wheel in (*built.iterdir(), *others):
        folder = index / wheel.name.partition("-")[0].replace("_", "-")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(wheel, folder)
        links = (f'<a href="{file.name}">{file.name}</a>' for file in folder.glob("*.whl"))
        (folder / "index.html").write_text("\n".join(links))
    shutil.rmtree(built)


def test_the_highest_final_release_is_chosen_by_version_and_not_by_spelling():
    assert highest(["v0.9.0", "v0.10.0", "v1.0.0rc1", "vendor"]) == "v0.10.0"
    assert highest(["vendor"]) is None


def test_it_looks_once_a_day_whatever_the_clock_or_the_record_does(sandbox, monkeypatch):
    def claim_at(hours):
        monkeypatch.setattr(schedule.time, "time", lambda: 1e9 + hours * 3600)
        return schedule.claim_check()

    assert [claim_at(hours) for hours in (0, 23, 25, 26, 2)] == [True, False, True, False, True]
    (sandbox.home / ".cache/orbit/update.json").write_text("{")
    assert [claim_at(3), claim_at(3)] == [True, False]


def test_a_checkout_is_left_alone(sandbox):
    done = sandbox.orbit("update", check=False)

    assert done.returncode == 1
    assert "runs from a checkout" in done.stderr


def test_a_bad_release_leaves_the_old_one_and_a_users_pin_is_kept(sandbox, upstream):
    sandbox.run("uv", "tool", "install", upstream.url, "--with", "pathspec")
    upstream.release("0.1.0", tag="v0.0.9")
    assert update(sandbox)["status"] == "current"

    upstream.release("0.1.5", tag="v0.2.0")
    assert "calls itself 'orbit 0.1.5'" in sandbox.run("orbit", "update", check=False).stderr
    app = upstream.path / "src/orbit/ui/sessions/app.py"
    sound = app.read_text()
    app.write_text("import nothing_of_this_name")
    upstream.release("0.3.0")
    failed = sandbox.run("orbit", "update", check=False)
    assert (failed.returncode, version(sandbox)) == (1, "0.1.0")
    assert "the update to 0.3.0 failed" in failed.stderr

    app.write_text(sound)
    upstream.release("0.4.0")
    assert update(sandbox, "orbit", "--check")["status"] == "available"
    assert (update(sandbox)["status"], version(sandbox)) == ("updated", "0.4.0")
    assert "pathspec" in sandbox.run("uv", "tool", "list", "--show-with").stdout

    sandbox.run("uv", "tool", "install", f"{upstream.url}@v0.4.0")
    upstream.release("0.5.0")
    assert "you pinned it to v0.4.0" in update(sandbox)["message"]
    assert version(sandbox) == "0.4.0"


# At the step that $STEP names, it sends a signal and then goes on as uv. A shell would unblock it.
SIGNALLING_UV = """#!{python}
import os, sys
if " ".join(sys.argv[1:3]) == os.environ.get("STEP"):
    os.kill(os.getppid(), number := int(os.environ["SIGNAL"]))
    if number != 9:
        os.kill(os.getpid(), number)
os.execv("{uv}", sys.argv)
"""


def test_an_update_that_is_killed_leaves_one_version_whole_and_no_litter(sandbox, upstream):
    sandbox.run("uv", "tool", "install", upstream.url)
    uv, scratch = sandbox.home / ".local/bin/uv", sandbox.home / ".cache/orbit/updating"
    uv.unlink()
    uv.write_text(SIGNALLING_UV.format(python=sys.executable, uv=wheels.UV))
    uv.chmod(0o755)
    python = sandbox.home / ".local/share/uv/tools/orbit-agents/bin/python"
    as_the_dashboard = "from orbit.update.background import reports; print([*reports()][-1])"

    def version_after(step, number):
        fault = {"STEP": step, "SIGNAL": str(number.value)}
        assert "cut short" in sandbox.run(python, "-P", "-c", as_the_dashboard, env=fault).stdout
        eventually(lambda: not sandbox.processes())
        return version(sandbox)

    upstream.release("0.2.0")
    assert version_after("pip install", signal.SIGKILL) == "0.1.0"
    assert version_after("tool install", signal.SIGKILL) == "0.2.0"
    assert len(list(scratch.iterdir())) == 1
    # As at a logout, when the installer gets it too.
    upstream.release("0.3.0")
    assert version_after("tool install", signal.SIGTERM) == "0.3.0"
    assert list(scratch.iterdir()) == []


def test_an_index_install_looks_only_at_its_own_index(sandbox, upstream, wheelhouse):
    own, other = sandbox.root / "own", sandbox.root / "other"
    del sandbox.env["UV_FIND_LINKS"], sandbox.env["UV_NO_INDEX"]
    publish(sandbox, upstream, own, wheelhouse.iterdir())
    install = ("uv", "tool", "install", "--default-index", own.as_uri())
    sandbox.run(*install, "orbit-agents")
    wheels.set_version(upstream.path, "0.2.0")
    publish(sandbox, upstream, own)
    wheels.set_version(upstream.path, "9.0.0")
    publish(sandbox, upstream, other)

    outcome = update(sandbox, env={"UV_INDEX": other.as_uri()})

    assert (outcome["status"], version(sandbox)) == ("updated", "0.2.0")
    sandbox.run(*install, "orbit-agents==0.1.0")
    assert "you pinned it to ==0.1.0" in update(sandbox)["message"]
    sandbox.run(*install, "--index", other.as_uri(), "orbit-agents")
    assert "several indexes" in update(sandbox)["message"]


def test_pip_updates_a_git_install_and_leaves_one_of_unknown_origin(sandbox, upstream, wheelhouse):
    environment = sandbox.root / "environment"
    python, orbit = environment / "bin/python", environment / "bin/orbit"
    sandbox.run("uv", "venv", environment)
    sandbox.run("uv", "pip", "install", "--python", python, "pip", "textual")
    sandbox.run(python, "-m", "pip", "install", upstream.url)
    upstream.release("0.2.0")

    done = sandbox.run(orbit, "update")

    assert "0.1.0 to 0.2.0 with pip" in done.stderr
    assert version(sandbox, orbit) == "0.2.0"
    [record] = environment.glob("lib/*/site-packages/orbit_agents-*.dist-info")
    (record / "direct_url.json").unlink()
    assert "records neither its index nor a pin" in update(sandbox, orbit)["message"]
    (record / "INSTALLER").write_text("debian\n")
    assert "system package" in update(sandbox, orbit)["message"]


def test_pipx_updates_a_git_install_until_it_is_pinned(sandbox, upstream):
    sandbox.run("pipx", "install", upstream.url)
    upstream.release("0.2.0")

    assert "with pipx" in sandbox.run("orbit", "update").stderr

    assert version(sandbox) == "0.2.0"
    assert update(sandbox)["status"] == "current"
    sandbox.run("pipx", "pin", "orbit-agents")
    assert "you pinned it" in update(sandbox)["message"]
    [record] = sandbox.home.glob("**/pipx_metadata.json")
    record.write_text("{")
    [refusal] = sandbox.run("orbit", "update", check=False).stderr.splitlines()
    assert "record of this copy is damaged" in refusal


BREW = """#!/bin/sh
cd "$(dirname "$0")/.."
echo "$*" >> calls
case $1 in
info) echo '{"formulae": [{"versions": {"stable": "0.2.0"}}]}' ;;
upgrade) ln -sfn ../Cellar/orbit-agents/0.2.0/libexec opt/orbit-agents ;;
esac
"""


def test_homebrew_is_asked_for_the_formula_of_the_same_tap(sandbox, upstream):
    prefix = sandbox.root / "brew"
    for release in ("0.2.0", "0.1.0"):
        keg = prefix / "Cellar/orbit-agents" / release
        wheels.set_version(upstream.path, release)
        sandbox.run("uv", "venv", keg / "libexec")
        sandbox.run("uv", "pip", "install", "-n", "-p", keg / "libexec", upstream.path)
    (keg / "INSTALL_RECEIPT.json").write_text('{"source": {"tap": "a/tap", "spec": "stable"}}')
    for folder in ("bin", "opt", "var/homebrew/pinned"):
        (prefix / folder).mkdir(parents=True)
    (prefix / "bin/brew").write_text(BREW)
    (prefix / "bin/brew").chmod(0o755)

    assert update(sandbox, keg / "libexec/bin/orbit")["version"] == "0.2.0"

    assert (prefix / "calls").read_text().endswith("upgrade --formula a/tap/orbit-agents\n")
    (prefix / "var/homebrew/pinned/orbit-agents").symlink_to(keg)
    assert "brew unpin" in update(sandbox, keg / "libexec/bin/orbit")["message"]


def test_an_installer_that_fails_half_way_is_undone(sandbox):
    environment, link = sandbox.home / "tool", sandbox.home / "orbit"
    environment.mkdir()
    (environment / "orbit").write_text("old")
    link.symlink_to(environment / "orbit")

    with pytest.raises(OrbitError), builds.undone_on_failure(str(environment), [str(link)]):
        link.unlink()
        (environment / "orbit").write_text("half")
        raise OrbitError("no space left")

    assert link.read_text() == "old"
