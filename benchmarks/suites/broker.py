"""The broker host, the wave dashboard and the agents' script. All traffic is on loopback."""

import contextlib
import json
import os
import selectors
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from shutil import disk_usage
from tempfile import TemporaryDirectory

import psutil

from benchmarks.measure import BARE_PYTHON, Figure, at_most, cpu_percent, race, versus
from benchmarks.screen import Screen
from lab import standin
from lab.agents import MANNERS, RunningAgent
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
# As aiohttp's manual writes one, and with no router: the same server class as the host's.
PEERS = {"a routed handler that does nothing": "routed", "a bare one that does nothing": "bare"}
DO_NOTHING = """
import asyncio, sys
from aiohttp import web
async def handle(request):
    return web.Response(status=202)
async def main():
    runner = web.ServerRunner(web.Server(handle, access_log=None))
    if sys.argv[2] == "routed":
        app = web.Application()
        app.router.add_post("/{secret}/publish", handle)
        runner = web.AppRunner(app, access_log=None)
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
    with Sandbox() as sandbox:
        yield from prompt_to_row(sandbox)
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
    port, secret = wave.receipt.broker_port, wave.receipt.broker_secret
    ports = [port]
    for kind in PEERS.values():
        ports.append(free_port())
        command = [sys.executable, "-c", DO_NOTHING, str(ports[-1]), kind]
        subprocess.Popen(command, env=wave.sandbox.env, stdout=subprocess.PIPE).stdout.readline()

    def condition() -> tuple[float, float]:
        (latency,) = race(lambda: wave.request("GET", "/status"), runs=301)
        return latency, psutil.Process(wave.host.pid).memory_info().rss / 1e6

    flood(port, secret, 1000 - wave.get("/log?tail=1")["last_seq"])
    early = condition()
    rounds = [[flood(one, secret, REQUESTS) for one in ports] for _ in range(9)]
    assert len(wave.get("/log")["entries"]) == 100_000
    late = condition()
    ours, *theirs = map(statistics.median, zip(*rounds, strict=True))
    work = f"A durable publish, {CONNECTIONS} connections"
    for peer, taken in zip(PEERS, theirs, strict=True):
        yield versus(work, ours, peer, taken, 1 / 2, "µs")
    yield versus("`/status` at 100,000 messages", late[0], "at 1,000", early[0], 1 / 1.25)
    yield versus("The host's memory at 100,000", late[1], "at 1,000", early[1], 1 / 1.1, "MB")


def publish_to_screen(wave: BareWave) -> Figure:
    times = []
    with Screen(wave.sandbox, *WAVE, "__dashboard", wave.receipt.session_name) as screen:
        screen.read_until("Broker log")
        for number in range(31):
            # At a different point of any polling cycle each time.
            time.sleep(0.1 + number % 7 * 0.03)
            began = time.perf_counter()
            wave.publish(messages.status("feat-0", message=f"step-{number}."))
            screen.read_until(f"step-{number}.")
            times.append(1000 * (time.perf_counter() - began))
    return versus("Publish to screen", statistics.median(times), "git-paw's poll interval", 800, 10)


def prompt_to_row(sandbox: Sandbox) -> Iterator[Figure]:
    """With the real CLIs. Each time is between two screens, as the user sees them."""
    sandbox.start_models()
    wave, clis = Wave(sandbox, sandbox.project()), ("claude", "codex", "copilot")
    wave.run("start", "--detach", "--branches", ",".join(f"feat/{cli}:{cli}" for cli in clis))
    dashboard, agents = pane_terminal(sandbox, "paw-api:0.0"), wave.agents()

    wave.wait_until_idle(len(clis))

    def wait_until_idle() -> None:
        eventually(lambda: dashboard.screen().count("⚪ idle") == len(clis), 120, wave.screens)

    for cli in clis:
        agent = RunningAgent(MANNERS[cli], pane_terminal(sandbox, agents[f"feat/{cli}"]["pane"]))
        times = []
        for number in range(3):
            wait_until_idle()
            agent.say(f"RUN: touch {number}.txt")
            agent.wait_for_permission_prompt()
            began = time.perf_counter()
            eventually(lambda: "stuck-on-prompt" in dashboard.screen(), interval=0.01)
            times.append(1000 * (time.perf_counter() - began))
            agent.approve()
        work = f"A permission prompt in {cli} to `stuck-on-prompt` (worst of 3)"
        yield at_most(work, max(times), 1000, "ms")

        for verb in ("tell", "answer"):
            wait_until_idle()
            began = time.perf_counter()
            wave.sweep(verb, f"feat-{cli}", "SLOW: 1")
            eventually(lambda: "1 working" in dashboard.screen(), interval=0.01)
            taken = 1000 * (time.perf_counter() - began)
            yield at_most(f"`sweep.sh {verb}` to {cli} at work", taken, 2000, "ms")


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
