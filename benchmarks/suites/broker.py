"""The broker host, the wave dashboard and the agents' script. All traffic is on loopback."""

import contextlib
import json
import os
import pty
import select
import selectors
import socket
import statistics
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from pathlib import Path
from shutil import disk_usage
from tempfile import TemporaryDirectory

import psutil

from benchmarks.measure import BARE_PYTHON, Figure, at_most, cpu_percent, race, versus
from lab import standin
from lab.brokers import WAVE, BareWave, free_port
from lab.panes import pane_terminal
from lab.sandbox import Sandbox
from lab.waiting import eventually
from lab.waves import Wave, write
from orbit.wave.broker import client, messages
from orbit.wave.host.watcher import ROUND_SECONDS

AGENTS = 25
FILES = 10_000
CONNECTIONS = 64
REQUESTS = 11_000
# The same server class as the host's, with no router or middleware to slow it.
DO_NOTHING = """
import asyncio, sys
from aiohttp import web

async def handle(request):
    return web.Response(status=202)

async def main():
    runner = web.ServerRunner(web.Server(handle, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", int(sys.argv[1]), backlog=1024).start()
    print(flush=True)
    await asyncio.Event().wait()

asyncio.run(main())
"""


def run() -> Iterator[Figure]:
    with Sandbox() as sandbox:
        wave = BareWave(sandbox, mode="supervisor").start_host()
        yield publish_to_screen(wave)
        yield from under_load(wave)
    # Making and deleting a quarter of a million files takes minutes on a disk.
    memory = "/dev/shm" if os.path.isdir("/dev/shm") and disk_usage("/dev/shm").free > 4e9 else None
    with TemporaryDirectory(dir=memory) as folder, Sandbox() as sandbox:
        yield from a_full_wave(sandbox, os.path.realpath(folder))


def flood(port: int, secret: str, count: int, connections: int = CONNECTIONS) -> float:
    """Microseconds a request. Bare sockets, as an HTTP client would be slower than the server."""
    requests = []
    for number in range(AGENTS):
        status = messages.status(f"feat-{number}", message="running the test suite")
        body = json.dumps(status)
        head = f"POST /{secret}/publish HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
        requests.append(f"{head}\r\nContent-Type: application/json\r\n\r\n{body}".encode())
    with selectors.DefaultSelector() as selector, contextlib.ExitStack() as stack:
        began, sent, answered = time.perf_counter(), connections, 0
        for number in range(connections):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            selector.register(connection, selectors.EVENT_READ)
            connection.sendall(requests[number % AGENTS])
        while answered < count:
            ready = selector.select(30)
            assert ready, "the server stopped answering"
            for key, _ in ready:
                answer = key.fileobj.recv(4096)
                assert answer.startswith(b"HTTP/1.1 202") and answer.endswith(b"\r\n\r\n"), answer
                answered += 1
                if sent < count:
                    key.fileobj.sendall(requests[sent % AGENTS])
                    sent += 1
        return 1e6 * (time.perf_counter() - began) / count


def under_load(wave: BareWave) -> Iterator[Figure]:
    port, secret, idle_port = wave.receipt.broker_port, wave.receipt.broker_secret, free_port()
    command = [sys.executable, "-c", DO_NOTHING, str(idle_port)]
    subprocess.Popen(command, env=wave.sandbox.env, stdout=subprocess.PIPE).stdout.readline()

    def condition() -> tuple[float, float]:
        (latency,) = race(lambda: wave.request("GET", "/status"), runs=301)
        return latency, psutil.Process(wave.host.pid).memory_info().rss / 1e6

    flood(port, secret, 1000 - wave.get("/log?tail=1")["last_seq"])
    early = condition()
    rounds = [[flood(one, secret, REQUESTS) for one in (port, idle_port)] for _ in range(9)]
    assert len(wave.get("/log")["entries"]) == 100_000
    late = condition()
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    work = f"A durable publish, {CONNECTIONS} connections"
    yield versus(work, ours, "a handler that does nothing", theirs, 1 / 2, "µs")
    yield versus("`/status` at 100,000 messages", late[0], "at 1,000", early[0], 1 / 1.25)
    yield versus("The host's memory at 100,000", late[1], "at 1,000", early[1], 1 / 1.1, "MB")


def publish_to_screen(wave: BareWave) -> Figure:
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (40, 160))
    streams = {"stdin": slave, "stdout": slave, "stderr": slave}
    command = [*WAVE, "__dashboard", wave.receipt.session_name]
    dashboard = subprocess.Popen(command, env=wave.sandbox.env, **streams)

    def read_until(text: str) -> None:
        output = b""
        while text.encode() not in output:
            assert select.select([master], [], [], 30)[0], output
            output += os.read(master, 65536)

    read_until("Broker log")
    times = []
    for number in range(31):
        # At a different point of any polling cycle each time.
        time.sleep(0.1 + number % 7 * 0.03)
        began = time.perf_counter()
        wave.publish(messages.status("feat-0", message=f"step-{number}."))
        read_until(f"step-{number}.")
        times.append(1000 * (time.perf_counter() - began))
    dashboard.kill()
    dashboard.wait()
    for descriptor in (master, slave):
        os.close(descriptor)
    return versus("Publish to screen", statistics.median(times), "git-paw's poll interval", 800, 10)


def a_full_wave(sandbox: Sandbox, folder: str) -> Iterator[Figure]:
    """Each agent is a stand-in that publishes its state as Claude Code does, which is all that
    the host sees of an idle agent. Twenty-five real ones take minutes to start."""
    sandbox.write_config(standin.config())
    wave = Wave(sandbox, sandbox.project(f"{folder}/shop"))
    for number in range(FILES):
        write(wave.repo / f"src/{number // 500}/{number // 20}/{number}.py", f"x = {number}\n")
    wave.git("add", "-A")
    wave.git("-c", "gc.auto=0", "commit", "-qm", "Fill")
    branches = ",".join(f"feat/{number}" for number in range(AGENTS))
    flags = ("--detach", "--supervisor", "--cli", "claude", "--branches", branches)
    wave.run("start", *flags, timeout=600)
    status = wave.status()
    url, trees = status["broker_url"], [Path(one["worktree_path"]) for one in status["worktrees"]]

    def all_idle() -> bool:
        return [row["status"] for row in client.probe(url, 60)["agents"]] == ["idle"] * AGENTS

    eventually(all_idle, 300, wave.screens, interval=0.5)
    panes = wave.tmux(
        "list-panes", "-s", "-t", status["session"], "-F", "#D #{pane_pid}"
    ).splitlines()
    (dashboard, dashboard_pid), (_, host_pid) = panes[0].split(), panes[-1].split()
    pids = [int(dashboard_pid), int(host_pid)]
    assert [psutil.Process(pid).cmdline()[-2] for pid in pids] == ["__dashboard", "__broker"]
    # A dashboard that has few lines has little to draw.
    pane_terminal(sandbox, dashboard).resize(200, 60)
    # The host's first look at each worktree is part of starting.
    eventually(lambda: cpu_percent(pids, 2) < 5)
    share = cpu_percent(pids, ROUND_SECONDS)
    yield at_most(f"An idle wave of {AGENTS} agents: host and dashboard", share, 2, "% of a core")

    def call(*words: object):
        return lambda: subprocess.run(words, env=sandbox.env, cwd=trees[0], check=True)

    script = trees[0] / ".git-paw/scripts/broker.sh"
    ours, bare = race(call(script, "status", "running the tests"), call(*BARE_PYTHON), runs=21)
    yield versus("`broker.sh status`", ours, "`python -c pass`", bare, 1 / 6)

    times = []
    for number in range(5):
        path = f"src/0/0/{number}.py"
        (trees[2 * number] / path).write_text("ours\n")
        time.sleep(1)
        began = time.perf_counter()
        (trees[2 * number + 1] / path).write_text("theirs\n")
        for agent in (2 * number, 2 * number + 1):
            inbox = f"/messages/feat-{agent}"
            eventually(lambda i=inbox, p=path: p.encode() in client.get(url, i, 60), interval=0.01)
        times.append(1000 * (time.perf_counter() - began))
    work = f"Second edit to both warnings, {AGENTS} agents, {FILES:,} files (worst of 5)"
    yield at_most(work, max(times), 2000, "ms")
