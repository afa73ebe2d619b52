"""Act on another machine, by running its own orbit there."""

import subprocess
from collections.abc import Callable, Sequence

import msgspec

from orbit.actions.dispatch import check_task
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session
from orbit.sessions.hosts import ssh
from orbit.sessions.hosts.rows import Id


class Dispatched(msgspec.Struct):
    id: Id
    agent: str
    cwd: str
    log: str


def kill(session: Session, config: Config, *, elsewhere: bool = False) -> None:
    assert session.host
    words = ["kill", *(["--force"] if elsewhere else []), session.id]
    ssh.run(session.host, ssh.host_named(session.host, config.hosts), words)


def resume(session: Session, config: Config) -> None:
    """Returns once it is in a pane there."""
    assert session.host
    words = ["resume", "--detach", session.id]
    ssh.run(session.host, ssh.host_named(session.host, config.hosts), words)


def dispatch(
    host: str,
    agent: str | None,
    prompt: str,
    cwd: str | None,
    config: Config,
    session: str = "",
    worktree: bool = False,
) -> Dispatched:
    """Returns once the agent there has the task. A relative `cwd` starts from the home there."""
    words = ["dispatch", "--json", *["--worktree"] * worktree, *([f"--dir={cwd}"] if cwd else [])]
    words += [
        *([f"--session={session}"] if session else []),
        *([f"@{agent}"] if agent else []),
        "-",
    ]
    printed = ssh.run(host, ssh.host_named(host, config.hosts), words, check_task(prompt).encode())
    try:
        return msgspec.json.decode(ssh.last_line(printed), type=Dispatched)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise OrbitError(f"{host} sent an answer that orbit cannot read; look there") from None


def attach_argv(host: str, words: Sequence[str], config: Config) -> list[str]:
    """A command that gives its terminal to `orbit WORDS` there."""
    return ssh.argv(host, ssh.host_named(host, config.hosts), words, terminal=True)


def attach(
    argv: Sequence[str], started: Callable[[Callable[[], None]], object] = lambda _: None
) -> int:
    """Run that command on this terminal. `started` is given the means to end it."""
    try:
        with subprocess.Popen(argv) as process:
            started(process.terminate)
    except OSError as error:
        raise OrbitError(f"cannot run ssh: {error.strerror}; install OpenSSH") from None
    return process.returncode
