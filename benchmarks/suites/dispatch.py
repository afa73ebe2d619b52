"""Dispatch beside each CLI's own start-up; `send`, `wait`, `status` and `watch`; the composer."""

import json
import os
import shutil
import statistics
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measure import BARE_PYTHON, Figure, at_most, command, corpus, race, versus
from benchmarks.screen import Screen
from lab.records import append, reply
from lab.sandbox import ORBIT, Sandbox
from lab.waiting import eventually
from orbit.agents.contract.headless import Message, Task, headless
from orbit.config.settings import Dispatching

AGENTS = ("claude", "codex", "copilot")
FRAME = 1000 / 60
HISTORY = (".claude/projects", ".codex/sessions", ".copilot/session-state")


def run() -> Iterator[Figure]:
    with Sandbox() as sandbox:
        sandbox.start_models()
        project = sandbox.project()
        # The first listing writes the config file, which every later command has to read.
        sandbox.orbit("--list")
        yield overhead(sandbox, "codex", project, "starting tmux too")
        yield from composer(sandbox, "no history")
        yield status(sandbox, "no history, no agent running")
        live = [started(sandbox, agent, project) for agent in AGENTS]
        for agent in AGENTS:
            yield overhead(sandbox, agent, project, "tmux running")
        yield status(sandbox, "no history, 3 agents at rest")
        add_history(sandbox, "huge")
        yield status(sandbox, "huge, 3 agents at rest")
        yield from verbs(sandbox, live, project)
        yield from composer(sandbox, "huge")
        yield from status_after_a_line(sandbox, live[0])
    with corpus("huge") as sandbox:
        sandbox.orbit("--list", "--agent", "gemini", timeout=600)
        yield status(sandbox, "huge, no agent running")


def started(sandbox: Sandbox, agent: str, project: Path) -> str:
    session = sandbox.orbit("new", agent, "--detach", cwd=project).stdout.strip()
    sandbox.orbit("send", session, "SAY: ready")
    sandbox.orbit("wait", session)
    return session


def add_history(sandbox: Sandbox, size: str) -> None:
    """Link a corpus in file by file, so that what the real CLIs write stays out of it."""
    with corpus(size) as source:
        for folder in HISTORY:
            original = (source.home / folder).resolve()
            shutil.copytree(
                original, sandbox.home / folder, copy_function=os.symlink, dirs_exist_ok=True
            )
    assert len(json.loads(sandbox.orbit("--json", timeout=600).stdout)) > 1000


def beside_python(
    sandbox: Sandbox, work: str, rival: Callable[[], object], times: float, **options
) -> Figure:
    ours, bare = race(rival, command(sandbox, *BARE_PYTHON), **options)
    return versus(work, ours, "`python -c pass`", bare, 1 / times)


def status(sandbox: Sandbox, when: str, before: Callable[[], object] = lambda: None) -> Figure:
    ask = command(sandbox, ORBIT, "status")
    return beside_python(sandbox, f"`orbit status`, {when}", ask, 5, runs=31, before=before)


def status_after_a_line(sandbox: Sandbox, claude: str) -> Iterator[Figure]:
    """With no dashboard open, `status` is the first to see what a transcript has gained."""
    transcript = Path(sandbox.row(claude)["path"])

    def grow() -> None:
        append(transcript, reply("more"))

    yield status(sandbox, "huge, new transcript lines that the state depends on", grow)
    sandbox.orbit("send", claude, "SLOW: 600")
    yield status(sandbox, "huge, new transcript lines of a working Claude", grow)


class Up(Exception):
    """The CLI has opened its session."""


class BareLine:
    """As little as can stand at the other end of a CLI's headless channel."""

    def __init__(self, process: subprocess.Popen) -> None:
        self._process = process

    def send(self, message: Message) -> None:
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        self._process.stdin.flush()

    def receive(self) -> Message:
        return json.loads(self._process.stdout.readline())

    def opened(self, *_: str) -> None:
        raise Up


def bare_start(sandbox: Sandbox, agent: str, project: Path, resume: str = "") -> float:
    """Milliseconds until the CLI has opened a session, with orbit's flags and without orbit."""

    module = headless(agent)
    session = resume or (str(uuid.uuid4()) if module.TAKES_AN_ID else "")
    task = Task("SAY: done", str(project), session, bool(resume), Dispatching())
    start = time.perf_counter()
    with subprocess.Popen(
        [agent, *module.arguments(task)],
        cwd=project,
        env=sandbox.env | module.ENVIRONMENT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            module.converse(BareLine(process), task)
        except Up:
            taken = time.perf_counter() - start
        process.communicate()
    return 1000 * taken


def timed(sandbox: Sandbox, *words: object) -> tuple[float, str]:
    start = time.perf_counter()
    printed = sandbox.orbit(*words).stdout.strip()
    return 1000 * (time.perf_counter() - start), printed


def overhead(sandbox: Sandbox, agent: str, project: Path, when: str) -> Figure:
    """`orbit dispatch` returns once the session is open."""
    bare, whole = [], []
    for _ in range(8):
        bare.append(bare_start(sandbox, agent, project))
        taken, session = timed(sandbox, "dispatch", f"@{agent} SAY: done", "--dir", project)
        whole.append(taken)
        sandbox.orbit("wait", session)
    # The first start in a home sets the CLI up.
    own = statistics.median(bare[1:])
    added = statistics.median(whole[1:]) - own
    return versus(
        f"What orbit adds to a dispatch to {agent}, {when}", added, "its own start-up", own, 1
    )


def composer(sandbox: Sandbox, history: str) -> Iterator[Figure]:
    opening, typing, appearing, following = [], [], [], []
    with Screen(sandbox, ORBIT) as screen:
        screen.read_until("SESSIONS")
        screen.settle(2)
        for _ in range(5):
            opening.append(screen.key("d"))
            screen.key("@claude SLOW: 60")
            typing.append(screen.key("0"))
            screen.key(f"\t\x15{sandbox.project()}")
            start = time.perf_counter()
            screen.press("\r")
            screen.read_until("working")
            appearing.append(1000 * (time.perf_counter() - start))
            session = eventually(lambda: running_dispatch(sandbox), interval=0.5)
            sandbox.orbit("kill", session)
            screen.settle(0.5)
            following.append(screen.key("D"))
            screen.key("\x03")
    for work, times in (
        ("`d` opens the composer", opening),
        ("`D` opens a follow-up", following),
        ("A key in the composer", typing),
        ("⏎ in the composer until the row is drawn", appearing),
    ):
        yield at_most(f"{work}, {history}", statistics.median(times), round(FRAME, 1), "ms")


def running_dispatch(sandbox: Sandbox) -> str | None:
    rows = json.loads(sandbox.orbit("--json", "--since", "1m").stdout)
    return next((r["id"] for r in rows if r["running"] and r["path"] and "dispatch" in r), None)


def verbs(sandbox: Sandbox, live: list[str], project: Path) -> Iterator[Figure]:
    """These get twice the allowance of `status`, or a second where an agent has to act."""
    _, run = timed(sandbox, "dispatch", "@claude SAY: done", "--dir", project)
    ended = command(sandbox, ORBIT, "wait", run)
    ended()
    yield beside_python(sandbox, "`orbit wait` on a finished dispatch, huge", ended, 10)
    for agent, session in zip(AGENTS, live, strict=True):
        send = command(sandbox, ORBIT, "send", session, "SLOW: 1")
        wait = command(sandbox, ORBIT, "wait", session)
        sending, _ = race(send, wait, runs=3)
        yield at_most(f"`orbit send` to {agent} until it is confirmed, huge", sending, 1000, "ms")
    [waiting] = race(wait, runs=5)
    yield at_most("`orbit wait` on an agent at rest, huge", waiting, 1000, "ms")

    def first_line() -> None:
        with subprocess.Popen([ORBIT, "watch"], env=sandbox.env, stdout=subprocess.PIPE) as watch:
            assert watch.stdout.readline()
            watch.kill()

    yield beside_python(sandbox, "`orbit watch` until its first line, huge", first_line, 10)

    bare, follow_ups, kills = [], [], []
    for _ in range(7):
        bare.append(bare_start(sandbox, "claude", project, run))
        follow_ups.append(timed(sandbox, "dispatch", "SLOW: 600", "--session", run)[0])
        kills.append(timed(sandbox, "kill", run)[0])
    own = statistics.median(bare)
    added = statistics.median(follow_ups) - own
    yield versus(
        "What orbit adds to a follow-up to claude, huge", added, "its own start-up", own, 1
    )
    yield at_most("`orbit kill` of a running dispatch, huge", statistics.median(kills), 1000, "ms")
