"""The CLIs that a wave can run: orbit's agents, other well-known ones, and the user's own."""

import os
import shlex
import shutil
from typing import NamedTuple

from orbit.actions.start import command_of
from orbit.agents import AGENTS
from orbit.agents.contract.coordination import Coordinator, coordinator
from orbit.config.settings import Config
from orbit.config.tables import suggestion
from orbit.errors import OrbitError
from orbit.wave.config.load import Loaded
from orbit.wave.config.settings import Cli, WaveConfig

# orbit cannot read their state, so they report it themselves. A spec or a repository's config
# can name a CLI, which is why a name is never simply looked up on PATH.
SELF_REPORTING = (
    *("aider", "amp", "cline", "cursor-agent", "droid", "goose", "junie", "kilo"),
    *("kimi", "pi", "qwen", "vibe"),
)


class Program(NamedTuple):
    name: str
    label: str
    command: tuple[str, ...]
    # The agent that it is, if orbit knows it.
    agent: str | None
    settings: Cli

    @property
    def path(self) -> str | None:
        return shutil.which(self.command[0]) if self.command else None

    @property
    def coordinator(self) -> Coordinator | None:
        return coordinator(self.agent) if self.agent else None


def known(wave: WaveConfig, config: Config) -> dict[str, Program]:
    programs = {}
    for name in (*AGENTS, *SELF_REPORTING, *wave.clis):
        settings = wave.clis.get(name, Cli())
        if words := shlex.split(settings.command):
            command: tuple[str, ...] = (os.path.expanduser(words[0]), *words[1:])
            # `[clis.fast] command = "claude --model haiku"` is still that agent.
            agent = os.path.basename(words[0])
        elif name in AGENTS or name in SELF_REPORTING:
            command, agent = command_of(name, config), name
        else:
            continue
        label = settings.display_name or (AGENTS[name].label if name in AGENTS else name)
        programs[name] = Program(name, label, command, agent if agent in AGENTS else None, settings)
    return programs


def installed(wave: WaveConfig, config: Config) -> list[Program]:
    return [program for program in known(wave, config).values() if program.path]


def resolve(name: str, loaded: Loaded, config: Config) -> Program:
    """The CLI of this name, ready to run."""
    programs = known(loaded.config, config)
    if name not in programs:
        if ("clis", name, "command") in loaded.untrusted:
            raise OrbitError(f"{name} is a command of this repository's; see `orbit wave trust`")
        hint = suggestion(name, list(programs)) or "; see `orbit wave list-clis` and `add-cli`"
        raise OrbitError(f"unknown CLI {name!r}{hint}")
    if not programs[name].path:
        raise OrbitError(f"{programs[name].command[0]} is not installed, or not on PATH")
    return programs[name]


def approval_arguments(program: Program, level: str) -> list[str]:
    if level in program.settings.approval_args:
        return shlex.split(program.settings.approval_args[level])
    return list(program.coordinator.APPROVAL.get(level, ())) if program.coordinator else []
