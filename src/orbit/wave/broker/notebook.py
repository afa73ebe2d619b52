"""The learnings file: a repository's lessons in Markdown, one part for each run of a host."""

import json
import os
import time
from collections.abc import Iterable

from orbit.files import open_regular
from orbit.records.journals import Journal
from orbit.records.rosters import Json, Mark
from orbit.text import one_line, rfc3339
from orbit.wave.names import FOLDER

_READ_BYTES = 1 << 20
_HEADINGS = {
    "conflict_event": "Conflict events",
    "stuck_duration": "Where agents got stuck",
    "permission_pattern": "Permission patterns",
}


def path_in(repo_path: str) -> str:
    return os.path.join(repo_path, FOLDER, "session-learnings.md")


def sections(records: Iterable[Json]) -> dict[str, list[str]]:
    """Each category's heading, with one line for each of its lessons."""
    found: dict[str, list[str]] = {}
    for record in records:
        category = one_line(record["category"], 100)
        heading = _HEADINGS.get(category) or category.replace("_", " ").capitalize()
        line = one_line(record["title"])
        if record["body"]:
            line += f": {one_line(json.dumps(record['body'], ensure_ascii=False), 4000)}"
        found.setdefault(heading, []).append(line)
    return found


def unwritten(journal: Journal) -> dict[int, Json]:
    return journal.learnings(journal.read().marks.get("learnings", Mark()).seq)


def read(repo_path: str) -> dict[str, list[str]]:
    """The lessons in the last megabyte of the file, by heading."""
    # A repository could track a link by that name, to have any file read out.
    if os.path.islink(path_in(repo_path)):
        return {}
    try:
        with open_regular(path_in(repo_path)) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _READ_BYTES))
            text = file.read().decode("utf-8-sig", errors="replace")
    except FileNotFoundError:
        return {}
    found: dict[str, list[str]] = {}
    heading = ""
    for line in text.splitlines():
        if line.startswith("### "):
            heading = line[4:].strip()
        elif heading and line.startswith(("- ", "* ")):
            found.setdefault(heading, []).append(line[2:])
    return found


class Writer:
    def __init__(self, repo_path: str) -> None:
        self._path = path_in(repo_path)
        self._run_heading = f"## Session Learnings — {rfc3339(time.time())}\n"
        self._last_section = ""

    def flush(self, journal: Journal) -> None:
        if not (new := unwritten(journal)):
            return
        text, section = "", self._last_section
        for heading, lines in sections(new.values()).items():
            if heading != section:
                text += f"\n### {heading}\n\n"
            text, section = text + "".join(f"- {line}\n" for line in lines), heading
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
        with open(os.open(self._path, flags, 0o600), "a", encoding="utf-8") as file:
            gap = "\n" if file.tell() and self._run_heading else ""
            file.write(gap + self._run_heading + text)
        self._run_heading, self._last_section = "", section
        with journal.writing() as state:
            state.marks["learnings"] = Mark(seq=max(new))
