"""The two files that the host writes for people: the broker log and the learnings."""

import os
import time

from orbit.records.journals import Journal
from orbit.records.rosters import Mark
from orbit.records.waves import Receipt
from orbit.text import rfc3339
from orbit.wave.broker import learnings
from orbit.wave.names import FOLDER

_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW


def flush_log(journal: Journal, path: str) -> None:
    """Append the new entries, one JSON line each."""
    done = journal.read().marks.get("log", Mark())
    if done.seq == journal.last_seq():
        return
    with open(os.open(path, _APPEND, 0o600), "ab") as file:
        # Lines that a killed host wrote but did not note are about to be written again.
        if file.tell() > done.size:
            file.truncate(done.size)
        for page in journal.pages(done.seq):
            file.write("".join(f"{entry.wire}\n" for entry in page).encode())
            done = done._replace(seq=page[-1].seq)
    with journal.writing() as state:
        state.marks["log"] = done._replace(size=os.path.getsize(path))


class LearningsFile:
    def __init__(self, receipt: Receipt) -> None:
        self._path = os.path.join(receipt.repo_path, FOLDER, learnings.FILE_NAME)
        self._run_heading = f"## Session Learnings — {rfc3339(time.time())}\n"
        self._last_section = ""

    def flush(self, journal: Journal) -> None:
        new = journal.learnings(journal.read().marks.get("learnings", Mark()).seq)
        if not new:
            return
        text, section = "", self._last_section
        for heading, lines in learnings.sections(new.values()).items():
            if heading != section:
                text += f"\n### {heading}\n\n"
            text, section = text + "".join(f"- {line}\n" for line in lines), heading
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        with open(os.open(self._path, _APPEND, 0o600), "a", encoding="utf-8") as file:
            gap = "\n" if file.tell() and self._run_heading else ""
            file.write(gap + self._run_heading + text)
        self._run_heading, self._last_section = "", section
        with journal.writing() as state:
            state.marks["learnings"] = Mark(seq=max(new))
