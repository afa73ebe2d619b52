"""Copilot CLI's store: a folder for each session, and a database that knows only some of them."""

from collections.abc import Iterator

from orbit.agents.contract.store import Walk, folder_from

EVENTS = "events.jsonl"
WORKSPACE = "workspace.yaml"


def root() -> str:
    return folder_from("COPILOT_HOME", "~/.copilot")


def sessions_folder() -> str:
    return f"{root()}/session-state"


def resume_command(session_id: str) -> tuple[str, ...]:
    return "copilot", f"--resume={session_id}"


def discover(walk: Walk) -> Iterator[str]:
    folder = sessions_folder()
    for name in walk.names(folder, watch=True):
        if name.endswith(".jsonl"):
            # Before sessions had folders.
            yield f"{folder}/{name}"
        elif not name.startswith("."):
            yield f"{folder}/{name}/{EVENTS}"
            yield f"{folder}/{name}/{WORKSPACE}"
    # New rows change only the write-ahead log, so each of the two stands for the database.
    yield f"{root()}/session-store.db"
    yield f"{root()}/session-store.db-wal"
