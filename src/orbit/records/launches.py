"""How each agent in one of orbit's panes was started: enough to start it the same way again.

A launch is a folder, which also holds whatever its agent reports through a hook.
"""

import contextlib
import os
import time
from typing import NamedTuple

from orbit import paths
from orbit.errors import OrbitError
from orbit.files import names_in
from orbit.records import documents

VERSION = 1


class Launch(NamedTuple):
    id: str
    agent: str
    # The conversation that it holds now. Empty until the agent names it.
    session: str
    cwd: str
    # Those of the user's arguments that also apply to a resume.
    args: list[str]
    # The variables that were added to orbit's own.
    env: dict[str, str]
    tags: dict[str, str]
    # The tmux server that it runs on. Empty until it has a pane there.
    server: str = ""


def new_id() -> str:
    return f"{time.time_ns() // 1_000_000:x}{os.urandom(3).hex()}"


def started_at(launch_id: str) -> float:
    return int(launch_id[:-6], 16) / 1000


def folder(launch_id: str) -> str:
    return paths.state("launches", launch_id)


def _document(launch_id: str) -> str:
    return os.path.join(folder(launch_id), "launch.json")


def save(launch: Launch) -> None:
    documents.write(_document(launch.id), VERSION, launch._asdict())


def load(launch_id: str) -> Launch | None:
    """None if it is gone or damaged: without it, the agent starts with its default arguments."""
    try:
        return Launch(**documents.read(_document(launch_id), VERSION))
    except (OrbitError, TypeError):
        return None


def load_all() -> list[Launch]:
    """Oldest first."""
    return list(filter(None, map(load, sorted(names_in(paths.state("launches"))))))


def mark_ended(launch_id: str) -> None:
    """Note that the user ended it, so that it is not offered for restoring."""
    with contextlib.suppress(OSError):
        os.close(os.open(os.path.join(folder(launch_id), "ended"), os.O_CREAT, 0o600))


def has_ended(launch_id: str) -> bool:
    return os.path.exists(os.path.join(folder(launch_id), "ended"))


def forget(launch_id: str) -> None:
    import shutil

    if launch_id.isalnum():
        shutil.rmtree(folder(launch_id), ignore_errors=True)
