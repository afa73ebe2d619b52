"""Gemini CLI's live state. It publishes none, so its processes are matched with its transcripts."""

import os
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from orbit.agents.contract.live import FileProbe, Signal
from orbit.agents.contract.store import Walk
from orbit.agents.gemini import store
from orbit.files import names_in

if TYPE_CHECKING:
    from orbit.agents.gemini.opened import Chat
    from orbit.agents.running import Finder, Instance

SOURCE = "process and transcript"
# A reply is written, and a moment later written again with its tool calls. Read between the two,
# it looks like the end of the turn.
SETTLING = 0.03


def is_gemini(arguments: list[str]) -> bool:
    script = next((word for word in arguments[1:] if not word.startswith("-")), "")
    is_script = os.path.basename(script) in ("gemini", "gemini.js") or "/gemini-cli/" in script
    return is_script and os.path.basename(arguments[0]) in ("node", "nodejs", "bun")


class Probe(FileProbe):
    def __init__(self) -> None:
        self._finder: Finder | None = None
        self._directories: dict[str, str] = {}

    def look(self, watch: set[str]) -> list[Signal]:
        folder = store.projects_folder()
        watch.add(folder)
        if not (names := names_in(folder)):
            return []
        from orbit.agents.running import Finder

        self._finder = self._finder or Finder(is_gemini)
        if not (instances := self._finder.instances()):
            return []
        from orbit.agents.gemini.opened import sessions_of

        signals: list[Signal] = []
        for project in (f"{folder}/{name}" for name in names):
            cwd = self._directories.get(project) or store.directory_of(project)
            self._directories[project] = cwd
            if here := [instance for instance in instances if instance.cwd == cwd]:
                watch.update((f"{project}/chats", f"{project}/logs.json"))
                signals += _signals(here, sessions_of(here, project))
        return signals


def _signals(instances: list["Instance"], held: dict[int, "Chat"]) -> Iterator[Signal]:
    for index, each in enumerate(instances):
        if each.pid in held:
            yield _signal(each, held[each.pid])
            continue
        # Its title and prompt are up before it asks whether to trust the folder, but its file is
        # not. A file is also missing if a later process has deleted it.
        deleted = any(later.pid in held for later in instances[index + 1 :])
        if (given := each.option("--session-id")) and each.may_be_starting and not deleted:
            yield Signal(given, each.pid, each.started, SOURCE, "starting", cwd=each.cwd)


def _signal(instance: "Instance", chat: "Chat") -> Signal:
    time.sleep(min(SETTLING, max(0, chat.written + SETTLING - time.time())))
    subagents = store.subagent_files(f"{os.path.dirname(chat.path)}/{chat.id}", Walk())
    # It writes to a session once it has resumed it, and drops what was typed before then.
    is_starting = chat.written < instance.started and instance.may_be_starting
    return Signal(
        chat.id,
        instance.pid,
        instance.started,
        SOURCE,
        "starting" if is_starting else None,
        approvals_unseen=True,
        cwd=instance.cwd,
        files=(chat.path, *subagents),
    )
