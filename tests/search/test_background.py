"""The work that a search leaves to threads and to other processes."""

import json
import os
import signal
from queue import SimpleQueue

import psutil
import pytest

from lab import records, traffic
from lab.records import append, prompt, reply, save
from orbit.config.settings import Config
from orbit.sessions.monitor import Monitor
from orbit.sessions.search import searcher, tools, worker
from orbit.sessions.search.query import Query
from orbit.sessions.search.tools import Transcripts, scan_tools


def transcripts(*paths, agent="claude"):
    return [Transcripts(path.stem, agent, [str(path)], 1 << 30) for path in paths]


def workers():
    children = [child.as_dict(["pid", "cmdline"]) for child in psutil.Process().children()]
    return [c["pid"] for c in children if "orbit.sessions.search.worker" in (c["cmdline"] or ())]


def test_workers_share_the_files_and_name_those_that_cannot_be_read(sandbox, monkeypatch):
    monkeypatch.setattr(tools, "BATCH_BYTES", 2 << 30)
    found = [save(sandbox.home, traffic.command(f"make okapi{n}", "")) for n in range(5)]
    fifo, gone = (found[0].with_name(f"{name}.jsonl") for name in ("fifo", "gone"))
    os.mkfifo(fifo)
    damaged = sandbox.home / ".codex/sessions/rollout-damaged.jsonl.zst"
    damaged.parent.mkdir(parents=True)
    damaged.write_bytes(b"okapi")

    *_, last = scan_tools(
        transcripts(fifo, gone, *found) + transcripts(damaged, agent="codex"), Query("OKAPI")
    )

    assert last.share is None and len(last.problems) == 2
    assert any("(Not a regular file): ~/.claude/" in problem for problem in last.problems)
    assert {key: snippet.text for key, snippet in last.found.items()} == {
        path.stem: f"make okapi{n}" for n, path in enumerate(found)
    }


def test_cancelling_ends_the_workers_and_losing_one_is_reported(sandbox, monkeypatch):
    monkeypatch.setattr(tools, "REPORT_SECONDS", 0.001)
    # It takes no room, and far longer to read than this test lasts.
    endless = save(sandbox.home)
    os.truncate(endless, 1 << 40)
    cancelled = []

    for stop in (lambda: cancelled.append(True), lambda: os.kill(workers()[0], signal.SIGKILL)):
        cancelled.clear()
        steps = scan_tools(transcripts(endless), Query("okapi"), lambda: bool(cancelled))
        assert next(steps).share == 0 and len(workers()) == 1
        stop()
        ends = [step for step in steps if step.share is None]

        assert workers() == []
        assert ends == [] if cancelled else "stopped early" in ends[0].problems[0]


def test_a_longer_query_reads_only_what_matched_or_has_changed(sandbox, monkeypatch):
    quokka, quota, other = (records.session(sandbox.home, t) for t in ("quokka", "quota", "other"))
    answers, read, scan = SimpleQueue(), [], searcher.scan

    def noting(db, query, among, stop):
        read.append(set(among))
        return scan(db, query, among, stop)

    monkeypatch.setattr(searcher, "scan", noting)
    with Monitor(Config()) as monitor:
        background = searcher.Searcher(monitor, {}, answers.put)

        def found(text):
            background.start(Query(text), monitor.snapshot().sessions, tools=False)
            return set(answers.get(timeout=60).results.found)

        assert found("quo") == {quokka.stem, quota.stem}
        assert found("quok") == {quokka.stem} and read[-1] == {quokka.stem, quota.stem}
        append(other, reply("a Quokka"))
        assert found("quokk") == {quokka.stem, other.stem} == read[-1]
        assert found("quo") == {quokka.stem, quota.stem, other.stem}


def test_a_match_is_found_wherever_the_blocks_of_a_file_fall(sandbox):
    filler = prompt("é" * 50_000) * 3
    path = save(sandbox.home, filler, traffic.command("cat", "数" * 100_000 + "okapi 回滚"), filler)

    [row] = json.loads(sandbox.orbit("search", "--json", "--tools", "okapi 回滚").stdout)

    assert row["id"] == path.stem and row["snippet"].endswith("数okapi 回滚")


@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_blocks_are_whole_lines_and_leave_nothing_out(sandbox, monkeypatch, ending):
    monkeypatch.setattr(worker, "_BLOCK", bytearray(8))
    lines = [b"x" * length for length in (*range(20), 7, 7, 3, 3, 30, 1)]
    path = save(sandbox.home, b"\n".join(lines) + ending)

    blocks = [bytes(block) for block in worker._blocks(str(path))]

    assert [line for block in blocks for line in block.splitlines()] == lines
