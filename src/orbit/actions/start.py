"""Start an agent in a pane of the private server."""

import os
import pwd
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from orbit import agents, paths
from orbit.agents.contract.launch import (
    Invocation,
    Plan,
    clean_environment,
    lasting_arguments,
    launcher,
)
from orbit.config.settings import AgentCommand, Config
from orbit.errors import OrbitError
from orbit.records import launches
from orbit.tmux import handoff, layout, panes, server

# The prompt is one argument, and Linux takes none over 128 kB.
MAX_PROMPT_BYTES = 120_000


class Started(NamedTuple):
    pane: str
    # None until the agent chooses one. `wait_ready` tells it.
    session_id: str | None


def start(
    agent: str | None,
    cwd: str,
    config: Config,
    *,
    prompt: str | None = None,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    resume: str | None = None,
    join: bool = False,
    command: Sequence[str] | None = None,
    pane: str | None = None,
    size: tuple[int, int] | None = None,
    tags: Mapping[str, str] | None = None,
) -> Started:
    """Start `agent`, in a tmux session of its own or in place of what runs in `pane`.

    It returns at once: see `wait_ready`. `command` replaces the agent's own. With no agent it is
    any program at all, and the prompt is its last argument. `resume` is not checked against the
    sessions that are running: `actions.resume` does that.
    """
    cwd = existing_directory(cwd)
    _check_words(prompt, args)
    launch_id = launches.new_id()
    if agent is None:
        invocation = Invocation([*args, *([prompt] if prompt else [])], None)
    else:
        extra = (*config.agents.get(agents.named(agent).name, AgentCommand()).args, *args)
        plan = Plan(cwd, extra, prompt, resume, join, launches.folder(launch_id))
        invocation = launcher(agent).invocation(plan)
        command = command or command_of(agent, config)
    if not command:
        raise OrbitError("there is no command to start; name an agent or a command")
    session_id = invocation.session_id or ""
    kept = (
        lasting_arguments(args, launcher(agent).VALUE_FLAGS, launcher(agent).ONCE_FLAGS)
        if agent
        else []
    )
    launch = launches.Launch(
        launch_id, agent or "", session_id, cwd, kept, dict(env or {}), dict(tags or {})
    )
    argv = [os.path.expanduser(command[0]), *command[1:], *invocation.args]
    return Started(_open_pane(launch, argv, pane, size), invocation.session_id)


def command_of(agent: str, config: Config) -> tuple[str, ...]:
    program, *words = config.agents.get(agent, AgentCommand()).command or (agent,)
    return (os.path.expanduser(program), *words)


def existing_directory(path: str) -> str:
    """`path` made absolute, with `~` expanded."""
    full = paths.absolute(os.path.expanduser(path))
    if not os.path.isdir(full):
        problem = "is not a directory" if os.path.exists(full) else "does not exist"
        raise OrbitError(f"{paths.tilde(full)} {problem}; choose another directory")
    if not os.access(full, os.X_OK):
        raise OrbitError(f"{paths.tilde(full)} cannot be entered; check its permissions")
    return full


def _check_words(prompt: str | None, args: Sequence[str]) -> None:
    if any("\0" in word for word in (prompt or "", *args)):
        raise OrbitError("a prompt or an argument cannot hold a NUL character; remove it")
    if prompt and len(os.fsencode(prompt)) > MAX_PROMPT_BYTES:
        limit = f"{MAX_PROMPT_BYTES // 1000} kB"
        raise OrbitError(f"a first prompt is limited to {limit}; paste it into the session instead")


def login_shell() -> str:
    shell = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
    return shell if os.path.isfile(shell) and os.access(shell, os.X_OK) else "/bin/sh"


def _open_pane(
    launch: launches.Launch, argv: list[str], pane: str | None, size: tuple[int, int] | None
) -> str:
    environment = clean_environment()
    parcel = handoff.leave(
        environment | launch.env, argv=argv, cwd=launch.cwd, shell=login_shell(), launch=launch.id
    )
    boot = handoff.python_call("orbit.actions.boot", "main", parcel)
    tags = {
        **launch.tags,
        "agent": launch.agent,
        "session": launch.session,
        "cwd": launch.cwd,
        "launch": launch.id,
        "phase": f"shell {time.time():.1f}",
    }
    try:
        launches.save(launch)
        if pane:
            layout.respawn(pane, launch.cwd, boot, tags)
        else:
            name = f"{os.path.basename(launch.cwd)[:30]}-{launch.agent}-{launch.id[-6:]}"
            pane = layout.new_session(
                name, launch.cwd, boot, size=size, tags=tags, environment=environment
            )
    except OrbitError:
        handoff.discard(parcel)
        launches.forget(launch.id)
        raise
    launch = launch._replace(server=server.identity() or "")
    # The agent is running, whatever becomes of its record.
    with suppress(OrbitError):
        launches.save(launch)
        _forget_old_launches(launch)
    return pane


def _forget_old_launches(new: launches.Launch) -> None:
    """Drop the records that have no pane and will never be restored."""
    # Read before the panes, so that one which another orbit starts meanwhile is not among them.
    known = [launch for launch in launches.load_all() if launch.server]
    in_panes = {pane.tags["launch"] for pane in panes.list_panes()}
    for old in known:
        # A pane that has gone from a server that still runs was closed on purpose.
        is_over = old.server == new.server or launches.has_ended(old.id)
        is_replaced = bool(new.session) and old.session == new.session
        if old.id not in in_panes and (is_over or is_replaced):
            launches.forget(old.id)
