"""Act on a session that Codex's shared server holds, and that so outlives every terminal."""

import os

import psutil

from orbit import processes
from orbit.agents.codex import store
from orbit.agents.codex.server import Connection, Refused
from orbit.errors import OrbitError
from orbit.model import Session

# A Codex that was given any of these is not a client of the shared server.
_NOT_A_CLIENT = frozenset({"--no-daemon", "-c", "--config", "exec", "app-server"})


def interrupt(thread: str) -> None:
    """Stop the turn in flight, if there is one. A pending approval goes with it."""
    try:
        connection = Connection(store.server_socket())
        try:
            for turn in connection.request("thread/turns/list", threadId=thread, limit=1)["data"]:
                if turn["status"] == "inProgress":
                    connection.request("turn/interrupt", threadId=thread, turnId=turn["id"])
        finally:
            connection.close()
    except (OSError, ValueError, KeyError, Refused) as error:
        raise OrbitError(
            f"Codex's shared server did not stop the turn ({error}); press Esc in the session"
        ) from None


def client_showing(session: Session) -> int | None:
    """The server does not say who shows a session, so this goes by arguments and directory."""
    in_its_directory = []
    for process in psutil.process_iter(["name"]):
        if not (process.info["name"] or "").startswith("codex"):
            continue
        try:
            words, cwd, started = process.cmdline(), process.cwd(), process.create_time()
            has_terminal = processes.terminal(process.pid)
        except psutil.Error:
            continue
        if not has_terminal or _NOT_A_CLIENT.intersection(words):
            continue
        if session.id in words:
            return int(process.pid)
        if "resume" not in words and cwd == os.path.realpath(session.cwd):
            in_its_directory.append((abs(started - session.modified), int(process.pid)))
    return min(in_its_directory)[1] if in_its_directory else None
