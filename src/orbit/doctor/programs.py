"""tmux, git, the agents' CLIs, and orbit on other machines."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence

from packaging.version import Version

from orbit import paths
from orbit.actions.start import command_of, login_shell
from orbit.agents import supports
from orbit.agents.contract.health import health
from orbit.agents.contract.launch import clean_environment
from orbit.config.settings import Config
from orbit.doctor.check import Check, from_error
from orbit.errors import OrbitError
from orbit.sessions.hosts import ssh
from orbit.text import one_line, plural
from orbit.tmux import panes, server

PATIENCE = 30
OLDEST_GIT = "2.33"
NOT_INSTALLED = "not installed"


def check_tmux() -> Iterator[Check]:
    try:
        server.require()
        version, running = server.run("-V").split()[-1], panes.list_panes()
    except OrbitError as error:
        yield from_error("tmux", "fail", error, "end the server with `tmux -L orbit kill-server`")
        return
    serving = f"its server has {plural(len(running), 'pane')}" if running else "no server running"
    yield Check("tmux", "ok", f"{version}, {serving}")


def check_git() -> Iterator[Check]:
    version = _version(["git"])
    if version and Version(version) >= Version(OLDEST_GIT):
        yield Check("git", "ok", version)
    else:
        detail = f"{version or NOT_INSTALLED}, so waves cannot start"
        yield Check("git", "warn", detail, f"install git {OLDEST_GIT} or later")


def check_cli(agent: str, config: Config) -> Check:
    command = command_of(agent, config)
    path = shutil.which(command[0])
    # Agents are started through the login shell, where one may be a function or on another PATH.
    version = _version(command) if path else _version(command, login_shell())
    if version is None:
        if path:
            remedy = f"run `{shlex.join(command)} --version` to see why"
            return Check(agent, "fail", f"{paths.tilde(path)} does not tell its version", remedy)
        if agent in config.agents and config.agents[agent].command:
            remedy = f"correct agents.{agent}.command in config.toml"
            return Check(agent, "fail", f"{command[0]} is not found", remedy)
        return Check(agent, "ok", NOT_INSTALLED)
    detail = f"{version}, {paths.tilde(path) if path else 'through the login shell'}"
    if supports(agent, "health") and Version(version) < Version(health(agent).TESTED_VERSION):
        detail += f"; orbit is tested with {health(agent).TESTED_VERSION}"
    return Check(agent, "ok", detail)


def check_host(name: str, config: Config) -> Check:
    try:
        version = ssh.run(name, config.hosts[name], ["--version"], timeout=PATIENCE)
    except OrbitError as error:
        return from_error(f"host {name}", "warn", error, f"check [hosts.{name}] in config.toml")
    return Check(f"host {name}", "ok", one_line(version.decode(errors="replace"), 60))


def _version(command: Sequence[str], shell: str | None = None) -> str | None:
    argv = [*command, "--version"]
    # A file, since a pipe would be held open by anything that an rc file leaves running.
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(
                [shell, "-l", "-i", "-c", shlex.join(argv)] if shell else argv,
                env=clean_environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=PATIENCE,
                start_new_session=True,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return None
        output.seek(0)
        versions = re.findall(r"\d+\.\d+\.\d+", os.fsdecode(output.read()))
    # An rc file's greeting comes before the answer.
    return versions[-1 if shell else 0] if versions else None
