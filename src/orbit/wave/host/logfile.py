"""The broker log: a copy of the journal's messages for people and their tools to read."""

import os

from orbit.records.journals import Journal
from orbit.records.rosters import Mark


def flush_log(journal: Journal, path: str) -> None:
    """Append the new entries, one JSON line each."""
    done = journal.read().marks.get("log", Mark())
    if done.seq == journal.last_seq():
        return
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file:
        # Lines that a killed host wrote but did not note are about to be written again.
        if file.tell() > done.size:
            file.truncate(done.size)
        for page in journal.pages(done.seq):
            file.write("".join(f"{entry.wire}\n" for entry in page).encode())
            done = done._replace(seq=page[-1].seq)
    with journal.writing() as state:
        state.marks["log"] = done._replace(size=os.path.getsize(path))
