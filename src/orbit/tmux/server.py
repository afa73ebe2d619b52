"""Run commands on the private server.

`orbit status` imports this, so subprocess is imported only once there is a server to ask.
"""

import os
from collections.abc import Mapping, Sequence

from orbit import paths
from orbit.errors import OrbitError
from orbit.files import Stamp, stamp

# Without -u, a client in the C locale gets `_` for every character outside ASCII.
CLIENT = ("tmux", "-u", "-L", "orbit")
OLDEST = (3, 2)
PATIENCE = 10.0
INSTALL = "install it with `brew install tmux` or `sudo apt install tmux`"
_ABSENT = ("no server running", "error connecting to", "server exited", "lost server")

# tmux takes 16 kB of arguments in one call.
_BATCH = 200

Command = Sequence[str]


class TmuxError(OrbitError):
    """tmux is missing, stalled, or refused a command."""


class NoServer(TmuxError):
    """The server is not running. It runs only while it has a session."""


class Stalled(TmuxError):
    """The server is there, and does not answer."""


def socket_path() -> str:
    base = os.environ.get("TMUX_TMPDIR", "")
    return os.path.join(base if os.path.isdir(base) else "/tmp", f"tmux-{os.getuid()}", "orbit")


def may_be_running() -> bool:
    """False if there is certainly no server. tmux leaves its socket behind, so try it."""
    if not os.path.exists(socket_path()):
        return False
    # The `socket` module takes ten times as long to import as the part of it that is needed.
    import _socket

    probe = _socket.socket(_socket.AF_UNIX)
    try:
        probe.setblocking(False)
        probe.connect(socket_path())
    except (ConnectionRefusedError, FileNotFoundError):
        return False
    except OSError:
        pass
    finally:
        probe.close()
    return True


def identity() -> str | None:
    """What tells the running server from any before it: each makes its socket anew."""
    found = stamp(socket_path()) if may_be_running() else None
    return f"{found[2]}-{found[1]}" if found else None


def is_inside() -> bool:
    """Whether this process runs in one of the private server's own panes."""
    outer = os.environ.get("TMUX", "").rsplit(",", 2)[0]
    return bool(outer) and os.path.realpath(outer) == os.path.realpath(socket_path())


def require() -> tuple[int, int]:
    """The version of tmux. Raises TmuxError, with the remedy, if it is missing or too old."""
    import re

    name = run("-V").strip()
    # Builds from source call themselves "tmux master" or "tmux next-3.6".
    found = re.search(r"(\d+)\.(\d+)", name)
    version = (int(found[1]), int(found[2])) if found else OLDEST
    if version < OLDEST:
        raise TmuxError(f"{name} is too old: orbit needs {OLDEST[0]}.{OLDEST[1]}; {INSTALL}")
    return version


def literal(text: str) -> str:
    """`text` for an argument that tmux expands as a format: a name, a title or a directory."""
    # tmux leaves a run of `#` alone when `[` follows, taking it for a style.
    import re

    return re.sub(r"#+(?![#\[])", lambda run: run[0] * 2, text)


def run(*words: str, stdin: bytes = b"", timeout: float = PATIENCE) -> str:
    """Run one command and return what it prints. No shell sees the words."""
    return run_all([words], stdin=stdin, timeout=timeout)


def run_all(
    commands: Sequence[Command],
    *,
    stdin: bytes = b"",
    timeout: float = PATIENCE,
    client: Command = CLIENT,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Run several commands in one call. The first that fails ends it."""
    import subprocess

    if len(commands) > _BATCH:
        batches = (commands[at : at + _BATCH] for at in range(0, len(commands), _BATCH))
        return "".join(run_all(batch, timeout=timeout, client=client) for batch in batches)
    argv = list(client)
    for command in commands:
        # tmux ends a command at any word that ends in a semicolon.
        argv += [f"{word[:-1]}\\;" if word.endswith(";") else word for word in command]
        argv.append(";")
    try:
        done = subprocess.run(
            argv[:-1], input=stdin, capture_output=True, timeout=timeout, env=environment
        )
    except FileNotFoundError:
        raise TmuxError(f"tmux is not installed; {INSTALL}") from None
    except subprocess.TimeoutExpired:
        raise Stalled(f"tmux did not answer within {timeout:g} s; try again") from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip()
        kind = NoServer if complaint.startswith(_ABSENT) else TmuxError
        raise kind(f"tmux: {complaint or 'the command failed'}")
    return done.stdout.decode(errors="replace")


def run_starting(commands: Sequence[Command], environment: Mapping[str, str] | None = None) -> str:
    """Like `run_all`, for commands that create a session and so may start the server."""
    if not may_be_running():
        require()
    configs = [os.path.join(os.path.dirname(__file__), "tmux.conf"), paths.config("tmux.conf")]
    client = [*CLIENT, *(word for path in configs if os.path.isfile(path) for word in ("-f", path))]
    try:
        return run_all(commands, client=client, environment=environment)
    except NoServer:
        # It met a server that was leaving, having just lost its last session.
        return run_all(commands, client=client, environment=environment)


def announce_change() -> None:
    """Tell every running orbit that the panes are worth listing again."""
    try:
        descriptor = os.open(f"{socket_path()}.changed", os.O_WRONLY | os.O_CREAT, 0o600)
    except OSError:
        return  # They list the panes every few seconds in any case.
    os.utime(descriptor)
    os.close(descriptor)


def last_change() -> Stamp | None:
    return stamp(f"{socket_path()}.changed")
