"""Gemini CLI's store: `tmp/<project>/chats/session-*.jsonl`, with subagents in folders there."""

import os
from collections.abc import Iterator

from orbit.agents.contract.store import Walk, folder_from
from orbit.files import open_regular

MAX_LOG_BYTES = 64 << 20


def root() -> str:
    return f"{folder_from('GEMINI_CLI_HOME', '~')}/.gemini"


def projects_folder() -> str:
    return f"{root()}/tmp"


def resume_command(session_id: str) -> tuple[str, ...]:
    return "gemini", "--resume", session_id


def discover(walk: Walk) -> Iterator[str]:
    projects = projects_folder()
    for project in walk.names(projects, watch=True):
        chats = f"{projects}/{project}/chats"
        names = set(walk.names(chats, watch=True))
        for name in names:
            if "." not in name:
                yield from subagent_files(f"{chats}/{name}", walk)
            # Resuming a session of the older, whole-document kind copies it into lines.
            elif name.endswith((".jsonl", ".json")) and f"{name}l" not in names:
                yield f"{chats}/{name}"


def subagent_files(folder: str, walk: Walk) -> list[str]:
    return [f"{folder}/{name}" for name in walk.names(folder) if name.endswith(".jsonl")]


def companions(path: str) -> list[str]:
    return [f"{path.rpartition('/chats/')[0]}/.project_root"]


def directory_of(project_folder: str) -> str:
    """The directory whose sessions this folder holds. Transcripts do not name it."""
    try:
        with open_regular(f"{project_folder}/.project_root") as file:
            return file.read(4096).decode(errors="replace").strip()
    except OSError:
        return ""


def read_log(project_folder: str) -> bytes:
    """A JSON list of all that was typed in a project, each entry with a session's id."""
    try:
        with open_regular(f"{project_folder}/logs.json") as file:
            return file.read(MAX_LOG_BYTES)
    except OSError:
        return b""


def id_without_header(path: str) -> str:
    """Each start of Gemini CLI deletes the files that have no prompt yet, even open ones, which
    then come back with no header. Their names hold only the start of the id."""
    short = path.removesuffix(".jsonl")[-8:]
    log = read_log(path.rpartition("/chats/")[0])
    _, found, rest = log.partition(b'"sessionId": "' + os.fsencode(short))
    return short + (rest[:200].partition(b'"')[0].decode(errors="replace") if found else "")
