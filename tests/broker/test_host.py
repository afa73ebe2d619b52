"""The host as a process: what survives it, what it notices, and when it leaves."""

import asyncio
import errno
import http.client
import itertools
import json
import os
import pty
import resource
import shutil
import signal
import socket
import subprocess
import threading
from unittest.mock import Mock

import psutil
import pytest

from lab.brokers import WAVE, BareWave
from lab.waiting import eventually
from orbit import processes
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.model import Session, State, Status
from orbit.records.waves import Member
from orbit.wave.broker import looks, members, messages
from orbit.wave.broker.publish import open_journal, send
from orbit.wave.config.settings import WaveConfig
from orbit.wave.host import courier, watcher
from orbit.wave.host.hub import Hub


def payloads(wave, kind):
    return [message["payload"] for message in wave.log(kind)]


def test_every_accepted_message_survives_many_kills_once_and_in_order(sandbox):
    wave, done = BareWave(sandbox), threading.Event()
    accepted = {f"feat-{number}": [] for number in range(5)}

    def publisher(name):
        for number in itertools.takewhile(lambda _: not done.is_set(), range(200_000)):
            message = messages.blocked(name, str(number), "feat-reader")
            try:
                if name == "feat-0":
                    send(wave.receipt, message)
                    done.wait(0.05)
                else:
                    wave.publish(message)
                accepted[name].append(number)
            except (OSError, http.client.HTTPException):
                done.wait(0.05)

    threads = [threading.Thread(target=publisher, args=(name,)) for name in accepted]
    for thread in threads:
        thread.start()
    try:
        epochs = set()
        for _ in range(8):
            epochs.add(wave.start_host().get("/log?tail=1")["epoch"])
            enough = len(accepted["feat-1"]) + 20
            eventually(lambda enough=enough: len(accepted["feat-1"]) > enough)
            wave.stop_host(signal.SIGKILL)
    finally:
        done.set()
        for thread in threads:
            thread.join()

    entries = wave.start_host().get("/log")["entries"]
    assert len(epochs) == 1
    assert [entry["seq"] for entry in entries] == list(range(1, len(entries) + 1))
    log = [entry["message"] for entry in entries]
    for name, numbers in accepted.items():
        stored = [int(one["payload"]["needs"]) for one in log if one["agent_id"] == name]
        assert stored == sorted(set(stored))
        assert numbers and set(numbers) <= set(stored)
    assert wave.get("/messages/feat-reader")["messages"] == log

    assert wave.stop_host(signal.SIGHUP) == 0
    with open(wave.receipt.broker_log_path) as file:
        assert [json.loads(line) for line in file] == entries
    for name in os.listdir(wave.receipt.folder):
        assert os.stat(f"{wave.receipt.folder}/{name}").st_mode & 0o077 == 0, name


def test_the_watcher_reports_edits_and_each_commit_once_even_those_made_while_it_was_away(sandbox):
    wave = BareWave(sandbox, "feat/a").start_host()
    tree = wave.worktree("feat-a")
    assert wave.log() == []

    (tree / "new/deep").mkdir(parents=True)
    odd = ["new/deep/a b.py", '-"é\n".txt']
    for name in (*odd, os.fsdecode(b"\xff")):
        (tree / name).write_text("x")
    expected = sorted([*odd, "\ufffd"])
    eventually(lambda: wave.row("feat-a").get("modified_files") == expected, explain=wave.log)
    assert (wave.row("feat-a")["status"], wave.row("feat-a")["cli"]) == ("working", "claude")

    wave.commit("feat-a")
    eventually(lambda: wave.row("feat-a")["status"] == "committed", explain=wave.log)
    assert payloads(wave, "artifact")[0]["modified_files"] == expected
    assert wave.log()[-1] == messages.verify_now("feat-a")

    sandbox.run("git", "mv", "--", odd[0], "moved.py", cwd=tree)
    eventually(lambda: wave.row("feat-a").get("modified_files") == ["moved.py", odd[0]])
    assert wave.row("feat-a")["status"] == "working"

    wave.stop_host(signal.SIGKILL)
    wave.commit("feat-a")
    sandbox.run("git", "checkout", "-qb", "stray", cwd=tree)
    wave.commit("feat-a", "b.py")
    sandbox.run("git", "checkout", "-q", "feat/a", cwd=tree)
    wave.start_host()
    (guard,) = eventually(lambda: payloads(wave, "feedback"), explain=wave.log)
    assert guard["from"] == "branch-guard" and "stray" in guard["errors"][0]
    files = [artifact["modified_files"] for artifact in payloads(wave, "artifact")]
    assert files == [expected, ["moved.py", odd[0]], ["b.py"]]
    assert wave.row("feat-a")["status"] == "committed"


def test_two_agents_that_edit_one_file_both_hear_of_it_and_the_host_follows_the_receipt(sandbox):
    config = "[supervisor]\nlearnings = true\n[supervisor.conflict]\nwindow_seconds = 1\n"
    wave = BareWave(sandbox, "feat/a", mode="supervisor", config=config).start_host()
    both = wave.receipt.with_member(
        Member("feat-b", "feat/b", str(wave.add_worktree("feat/b")), "x")
    )
    wave.save(both)
    for name in ("feat-a", "feat-b"):
        (wave.worktree(name) / "cart.py").write_text(name)

    eventually(lambda: wave.log("question"), explain=wave.log)
    for name, other in (("feat-a", "feat-b"), ("feat-b", "feat-a")):
        (warning,) = wave.get(f"/messages/{name}")["messages"]
        assert f"in-flight conflict on cart.py with {other}" in warning["payload"]["errors"][0]
    assert [row["agent_id"] for row in wave.get("/status")["agents"]] == ["feat-a", "feat-b"]

    shutil.rmtree(wave.worktree("feat-a"))
    eventually(lambda: "modified_files" not in wave.row("feat-a"))
    wave.save(both._replace(worktrees=both.worktrees[:1]))
    eventually(lambda: not wave.row("feat-b"))
    assert wave.get("/messages/feat-b")["messages"] == []

    assert wave.stop_host(signal.SIGHUP) == 0
    assert "in-flight conflict" in (wave.repo / ".git-paw/session-learnings.md").read_text()


def test_history_from_before_the_wave_is_not_announced(sandbox):
    wave = BareWave(sandbox, "feat/a")
    wave.commit("feat-a", "old.py")
    members.follow(wave.receipt, WaveConfig())
    wave.commit("feat-a", "new.py")
    wave.start_host()
    (artifact,) = eventually(lambda: payloads(wave, "artifact"))
    assert artifact["modified_files"] == ["new.py"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it limits another process")
def test_on_a_full_disk_the_host_refuses_messages_and_carries_on_once_there_is_room(sandbox):
    wave = BareWave(sandbox).start_host()
    wave.publish(messages.status("feat-a"))
    _, most = resource.prlimit(wave.host.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(wave.host.pid, resource.RLIMIT_FSIZE, (0, most))
    status, answer = wave.request("POST", "/publish", json.dumps(messages.status("feat-b")))
    assert status == 503 and b"journal" in answer
    resource.prlimit(wave.host.pid, resource.RLIMIT_FSIZE, (most, most))

    wave.publish(messages.status("feat-c"))
    assert [message["agent_id"] for message in wave.log()] == ["feat-a", "feat-c"]
    assert not wave.row("feat-b")


def test_a_look_that_the_system_refuses_is_tried_again(sandbox, monkeypatch, capfd):
    wave = BareWave(sandbox, "feat/a")
    members.follow(wave.receipt, WaveConfig())
    refusals = [OSError(errno.EMFILE, "Too many open files")]
    seen = looks.Look(["a.py"], "", "", [])
    monkeypatch.setattr(
        looks, "look", Mock(side_effect=itertools.chain(refusals, itertools.repeat(seen)))
    )
    monkeypatch.setattr(watcher, "_POLL_SECONDS", 0)

    async def watch(journal):
        hub = Hub(wave.receipt, WaveConfig(), journal)
        job = asyncio.create_task(watcher.Watcher(hub).run())
        while not (job.done() or journal.last_seq()):
            await hub.news(0, 0.1)

    with open_journal(wave.receipt) as journal:
        asyncio.run(watch(journal))
        assert journal.read().agents["feat-a"].files == ["a.py"]
    assert "Too many open files" in capfd.readouterr().err


@pytest.mark.parametrize("mishap", [None, OSError(errno.EMFILE, "Too many open files")])
def test_mail_is_typed_once_though_the_journal_fails_right_after(sandbox, monkeypatch, mishap):
    wave = BareWave(sandbox, "feat/a")
    send(wave.receipt, messages.answer("feat-a", "Per line"), authority=True)
    typing, publishing = Mock(side_effect=[mishap, None, None, None]), courier.publishing
    failures = [OrbitError("the disk is full")] * 2

    def failing_at_first(journal):
        if failures:
            raise failures.pop()
        return publishing(journal)

    monkeypatch.setattr(courier, "send", typing)
    monkeypatch.setattr(courier, "publishing", failing_at_first)
    monkeypatch.setattr(courier, "_RETRY_SECONDS", 0)

    async def deliver(journal):
        hub = Hub(wave.receipt, WaveConfig(), journal)
        hub.sessions["feat-a"] = Session("claude", "1", status=Status(State.FINISHED, pane="%1"))
        job = asyncio.create_task(courier.Courier(hub, Config()).run())
        while not job.done() and journal.read().agents["feat-a"].has_untold_mail:
            await hub.news(0, 0.1)

    with open_journal(wave.receipt) as journal:
        asyncio.run(deliver(journal))
        assert (typing.call_count, failures) == (1, [])
        assert not journal.read().agents["feat-a"].has_untold_mail
        assert len(journal.entries(0, inbox="supervisor")) == bool(mishap)


def test_a_host_that_cannot_bind_names_the_port_and_leaves(sandbox):
    wave = BareWave(sandbox)
    with socket.create_server(("127.0.0.1", wave.receipt.broker_port)):
        done = sandbox.run(*WAVE, "__broker", "paw-shop", check=False)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert f"port {wave.receipt.broker_port}" in line


def test_the_host_shrugs_off_ctrl_c_and_leaves_with_its_parent_terminal_or_wave(sandbox):
    wave = BareWave(sandbox).start_host()
    wave.host.send_signal(signal.SIGINT)
    wave.publish(messages.status("feat-a"))
    assert wave.stop_host(signal.SIGTERM) == 0

    shell = subprocess.Popen(["sh", "-c", '"$@"; :', "sh", *WAVE, "__broker", "paw-shop"])
    eventually(wave.is_up)
    (host,) = psutil.Process(shell.pid).children()
    shell.kill()
    shell.wait()
    eventually(lambda: not processes.find(host.pid))

    # It is not the terminal's controlling process, so no SIGHUP tells it.
    master, slave = pty.openpty()
    host = subprocess.Popen(
        [*WAVE, "__broker", "paw-shop"], stdin=slave, stdout=slave, stderr=slave
    )
    os.close(slave)
    eventually(wave.is_up)
    os.close(master)
    assert host.wait(60) == 0

    wave.start_host()
    shutil.rmtree(wave.receipt.folder)
    assert wave.host.wait(60) == 0
    assert not os.path.exists(wave.receipt.folder)
