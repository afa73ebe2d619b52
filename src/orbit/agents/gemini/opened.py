"""Work out which session each Gemini CLI process has open. Nothing records that.

A process either names its session in its arguments or creates its file as it starts. It moves to
another only by a command such as `/clear`. The project's `logs.json` records those, always under
the id that the process started with.
"""

import json
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from orbit.agents.gemini.store import id_without_header, read_log
from orbit.agents.running import Instance
from orbit.files import Stamp, names_in, open_regular, stamp

# A session's file appears within this many seconds of its process, or of `/clear`.
CREATED_WITHIN = 60
# A command may be logged just after it is run.
_SLACK = 0.5
_BEGIN_ANOTHER = ("/clear", "/new")
_PICK_ANOTHER = ("/resume", "/chat")
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Chat(NamedTuple):
    id: str
    path: str
    created: float
    written: float
    # By how much `created` may be early. Without a header, only its minute is known.
    blur: float = 0


def sessions_of(instances: list[Instance], project: str) -> dict[int, Chat]:
    """By pid, for processes that share a project folder, oldest first."""
    named = {each.pid: each.option("--session-id", "--resume", "-r") for each in instances}
    chats = _chats(project, instances[0].started, {name[:8] for name in named.values() if name})
    given = {each.option("--session-id") for each in instances}
    unclaimed = [chat for chat in chats.values() if chat.id not in given]
    moves = _moves(project, stamp(f"{project}/logs.json"))
    held: dict[int, Chat | None] = {}
    picks: dict[int, list[float]] = {}

    def resumed(at: float) -> Chat | None:
        """The session that was first written to again after this moment."""
        others = (chat for chat in chats.values() if chat not in held.values())
        fitting = (chat for chat in others if chat.created < at <= chat.written)
        return min(fitting, key=lambda chat: chat.written, default=None)

    for index, each in enumerate(instances):
        name, later = named[each.pid], instances[index + 1 :]
        if name is None:
            rivals = [other.started for other in later if named[other.pid] is None]
            first = _claim(unclaimed, each.started, rivals)
        elif name in chats or name in given:
            first = chats.get(name)
        else:
            first = resumed(each.started)
        held[each.pid], picks[each.pid] = first, []
        logged_as = first.id if first else name or ""
        # A later process that resumes this session logs under the same id.
        until = min((o.started for o in later if named[o.pid] == logged_as), default=float("inf"))
        for command, at in moves.get(logged_as, ()):
            if not each.started < at < until:
                continue
            if command in _PICK_ANOTHER:
                picks[each.pid].append(at)
            elif chat := _claim(unclaimed, at - _SLACK, []):
                held[each.pid], picks[each.pid] = chat, []
    # Last, when it is known which sessions the others hold.
    for pid, moments in picks.items():
        for at in moments:
            held[pid] = resumed(at) or held[pid]
    return {pid: chat for pid, chat in held.items() if chat}


def _claim(unclaimed: list[Chat], at: float, rivals: list[float]) -> Chat | None:
    """Take the session that was begun just after a moment.

    `rivals` are the starts of later processes. Each start deletes the files that have no prompt
    yet, so where there are too few to go round, it is the earlier process's that is missing.
    """

    def is_free(chat: Chat) -> bool:
        supply = sum(not other.blur and other.created >= chat.created for other in unclaimed)
        return bool(chat.blur) or supply > sum(start <= chat.created for start in rivals)

    fitting = (chat for chat in unclaimed if -chat.blur <= chat.created - at < CREATED_WITHIN)
    found = min(filter(is_free, fitting), key=lambda chat: (chat.blur, chat.created), default=None)
    if found:
        unclaimed.remove(found)
    return found


def _chats(project: str, since: float, short_ids: set[str]) -> dict[str, Chat]:
    """The sessions written to since a moment, and those whose ids start in one of these ways."""
    chats: dict[str, Chat] = {}
    # While it resumes a session, a process makes a second file for it. The older one counts.
    for name in sorted(names_in(f"{project}/chats")):
        path = f"{project}/chats/{name}"
        if name.endswith(".jsonl") and (version := stamp(path)):
            written = version[1] / 1e9
            if written >= since or name.removesuffix(".jsonl")[-8:] in short_ids:
                with suppress(*_DAMAGE):
                    chat = _read(path, written)
                    chats.setdefault(chat.id, chat)
    return chats


def _read(path: str, written: float) -> Chat:
    with open_regular(path) as file:
        line = file.readline(1 << 16)
    if b'"sessionId":' in line:
        header = json.loads(line)
        return Chat(str(header["sessionId"]), path, _moment(header["startTime"]), written)
    if not line:
        raise ValueError("its header is yet to be written")
    # session-2027-01-04T11-06-8a3bdba7.jsonl
    minute = datetime.strptime(path.rpartition("/session-")[2][:16], "%Y-%m-%dT%H-%M")
    return Chat(id_without_header(path), path, minute.replace(tzinfo=UTC).timestamp(), written, 60)


@lru_cache(maxsize=16)
def _moves(project: str, _unless_changed: Stamp | None) -> dict[str, list[tuple[str, float]]]:
    """The commands that leave a session, with their times, by the id they are logged under."""
    moves: dict[str, list[tuple[str, float]]] = {}
    with suppress(*_DAMAGE):
        for entry in json.loads(read_log(project)):
            command = entry["message"].strip().partition(" ")[0]
            if command in (*_BEGIN_ANOTHER, *_PICK_ANOTHER):
                at = _moment(entry["timestamp"])
                moves.setdefault(entry["sessionId"], []).append((command, at))
    return moves


def _moment(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
