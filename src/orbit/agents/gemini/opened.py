"""Work out which session each Gemini CLI process has open. Nothing records that.

A process either names its session in its arguments or creates its file as it starts. It moves to
another only by a command such as `/clear`, which the project's `logs.json` records.
"""

import json
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from orbit.agents.running import Instance
from orbit.files import Stamp, names_in, open_regular, stamp

# A session's file appears within this many seconds of its process, or of `/clear`.
CREATED_WITHIN = 60
# A process's start time is rounded down, and a command is logged just after it is run.
_SLACK = 0.5
_BEGIN_ANOTHER = ("/clear", "/new")
_PICK_ANOTHER = ("/resume", "/chat")
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Chat(NamedTuple):
    id: str
    path: str
    created: float
    written: float


def sessions_of(instances: list[Instance], project: str) -> dict[int, Chat]:
    """By pid, for processes that share a project folder, oldest first."""
    named = {each.pid: each.option("--session-id", "--resume", "-r") for each in instances}
    free = _chats(project, instances[0].started, {name[:8] for name in named.values() if name})
    held = {pid: free.pop(name) for pid, name in named.items() if name and name in free}
    for instance in instances:
        if instance.pid not in held:
            resumes = instance.option("--resume", "-r") is not None
            if chat := _take(free, instance.started, resumes):
                held[instance.pid] = chat
    commands = _last_commands(f"{project}/logs.json", stamp(f"{project}/logs.json"))
    for instance in instances:
        since = instance.started
        while instance.pid in held:
            command, at = commands.get(held[instance.pid].id, ("", 0))
            moved = at > since and command in (*_BEGIN_ANOTHER, *_PICK_ANOTHER)
            if not (moved and (chat := _take(free, at - _SLACK, command in _PICK_ANOTHER))):
                break
            held[instance.pid], since = chat, at
    return held


def _take(free: dict[str, Chat], since: float, resumes: bool) -> Chat | None:
    """Take the session that was begun just after a moment, or else first resumed after it."""
    if resumes:
        fitting = [chat for chat in free.values() if chat.created < since <= chat.written]
    else:
        fitting = [chat for chat in free.values() if 0 <= chat.created - since < CREATED_WITHIN]
    chat = min(fitting, key=lambda each: each.written if resumes else each.created, default=None)
    return free.pop(chat.id) if chat else None


def _chats(project: str, since: float, short_ids: set[str]) -> dict[str, Chat]:
    """The sessions written to since a moment, and those whose ids start in one of these ways."""
    chats = {}
    for name in names_in(f"{project}/chats"):
        path = f"{project}/chats/{name}"
        if name.endswith(".jsonl") and (version := stamp(path)):
            written = version[1] / 1e9
            if written >= since or name.removesuffix(".jsonl")[-8:] in short_ids:
                try:
                    with open_regular(path) as file:
                        header = json.loads(file.readline(1 << 16))
                    chat = Chat(
                        str(header["sessionId"]), path, _moment(header["startTime"]), written
                    )
                except _DAMAGE:
                    continue
                chats[chat.id] = chat
    return chats


@lru_cache(maxsize=16)
def _last_commands(path: str, _unless_changed: Stamp | None) -> dict[str, tuple[str, float]]:
    """The first word of what was last typed in each session, and when."""
    try:
        with open_regular(path) as file:
            last = {entry["sessionId"]: entry for entry in json.load(file)}
        return {
            session: (entry["message"].strip().partition(" ")[0], _moment(entry["timestamp"]))
            for session, entry in last.items()
        }
    except _DAMAGE:
        return {}


def _moment(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
