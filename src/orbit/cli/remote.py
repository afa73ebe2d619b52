"""Run a verb on the host that its ID names, as in `orbit kill build:3f2a`."""

import json
import sys
from argparse import Namespace

from orbit.cli.output import print_json, warn
from orbit.cli.texts import text_from
from orbit.config.load import load_config
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.sessions.hosts import ssh
from orbit.text import one_line, printable

_MAX_INPUT_CHARS = 1 << 20


def forward(words: list[str], arguments: Namespace) -> int:
    config, _ = load_config()
    host, _, session = arguments.id.partition(":")
    if not session or session.startswith("-"):
        raise OrbitError(f"{arguments.id!r} names no session; see `orbit --list`")
    at = words.index(arguments.id)
    words = [*words[:at], session, *words[at + 1 :]]
    # A verb that can be told to detach takes the terminal if it is not.
    if not getattr(arguments, "detach", True) and not arguments.json and sys.stdin.isatty():
        from orbit.actions import remote

        return remote.attach(remote.attach_argv(host, words, config))
    as_json = getattr(arguments, "json", False)
    if getattr(arguments, "detach", False) and not as_json:
        # It prints the session's id, which here goes by the host's name too.
        printed = ssh.run(host, ssh.host_named(host, config.hosts), words)
        print(f"{host}:{one_line(ssh.last_line(printed).decode(errors='replace'))}")
        return 0
    stdin = text_from(["-"], _MAX_INPUT_CHARS) if "-" in words else ""
    return run_there(host, words, config, as_json, stdin)


def run_there(host: str, words: list[str], config: Config, as_json: bool, stdin: str = "") -> int:
    """Print what it prints, made safe for this terminal, and return its exit code."""
    with ssh.Call(host, ssh.host_named(host, config.hosts), words, stdin.encode()) as call:
        data = call.read_all(float("inf"))
        code = call.code if call.reached_orbit else 1
        if code and (call.complaint or not data):
            warn(f"{host}: {call.failure()}")
    if words[0] == "diff" and not (as_json or sys.stdout.isatty()):
        # A patch is of use only byte for byte.
        sys.stdout.buffer.write(data)
        return code
    printed = data.decode(errors="replace")
    if not as_json:
        print(printable(printed), end="")
        return code
    for line in printed.splitlines():
        try:
            print_json({**json.loads(line), "host": host})
        except (ValueError, TypeError, RecursionError):
            continue  # From the account's rc files.
    return code
