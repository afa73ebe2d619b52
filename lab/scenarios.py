"""What a user does to an agent, and the state that its row must show at each step."""

import json
import os
import re
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lab.agents import MANNERS, RunningAgent
from lab.sandbox import Sandbox
from lab.waiting import eventually
from orbit.config.settings import Config
from orbit.model import Session, State
from orbit.sessions.monitor import Monitor

ALL = tuple(MANNERS)
CODEX_PLANS = "Plan"
BLOCKED, WORKING, FINISHED = State.NEEDS_ATTENTION, State.WORKING, State.FINISHED


class Watcher:
    """Follows the one live session in a sandbox, as the dashboard would. This process's
    environment has to be the sandbox's."""

    def __init__(self, sandbox: Sandbox, name: str, agent: RunningAgent) -> None:
        self.sandbox, self.name, self.agent = sandbox, name, agent
        self.rows: tuple[Session, ...] = ()
        # Each step that was checked, and how long after the screen showed it the row did.
        self.checked: list[tuple[str, float]] = []
        # Each time that a row has turned ▲, unless a step then found that it should have.
        self.false_alarms: list[Session] = []
        self._monitor = Monitor(Config(), streaming=True)
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self) -> "Watcher":
        self._thread.start()
        eventually(lambda: self.live and self.live.status.state is FINISHED, explain=self._explain)
        return self

    def __exit__(self, *_: object) -> None:
        self._monitor.stop()
        self._thread.join()

    def _follow(self) -> None:
        with self._monitor:
            for snapshot in self._monitor.stream():
                known = {row.id for row in self.rows if row.status.state is BLOCKED}
                blocked = [row for row in snapshot.sessions if row.status.state is BLOCKED]
                self.false_alarms += [row for row in blocked if row.id not in known]
                self.rows = snapshot.sessions

    def _explain(self) -> str:
        return "\n".join([*map(str, self.rows), self.agent.terminal.screen()])

    @property
    def live(self) -> Session | None:
        return next((row for row in self.rows if row.status.running), None)

    def until(self, step: str, condition: Callable[[], object]) -> None:
        start = time.monotonic()
        eventually(condition, 40, lambda: f"{step}\n{self._explain()}", interval=0.01)
        self.checked.append((step, time.monotonic() - start))

    def expect(self, step: str, state: State, reason: str | None = None, text: str = "") -> None:
        def holds() -> bool:
            status = row.status if (row := self.live) else None
            return bool(
                status
                and (status.state, status.reason) == (state, reason)
                and text in (status.waiting_for or "")
                and (state is not BLOCKED or time.time() >= status.since > time.time() - 60)
            )

        try:
            self.until(step, holds)
        finally:
            if state is BLOCKED and self.live and self.live.status.state is BLOCKED:
                self.false_alarms.pop()

    def see(self, text: str) -> None:
        """As soon as the agent's own screen shows it, so that the row's lateness can be told."""
        screen = self.agent.terminal.screen
        eventually(lambda: text in screen(), 40, screen, interval=0.005)

    def say(self, prompt: str) -> None:
        self.agent.say(prompt)

        def is_taken() -> object:
            return self.live and self.live.last_prompt == prompt

        def taken_at_last() -> bool:
            # Copilot drops an Enter while it winds up an aborted turn, and text during /clear.
            if prompt[:4] in self.agent.terminal.screen().rpartition("❯")[2]:
                self.agent.terminal.press("Enter")
            elif self.name == "copilot":
                self.agent.say(prompt)
            return _soon(is_taken, 5)

        if not _soon(is_taken, 5):
            eventually(taken_at_last, explain=self._explain, interval=0)

    def press_until(self, key: str, done: Callable[[], object], patience: float = 0.7) -> None:
        """A CLI ignores keys for a moment after it draws a dialog, and some want Esc twice."""

        def pressed() -> bool:
            self.agent.terminal.press(key)
            return _soon(done, patience)

        eventually(pressed, explain=self._explain, interval=0)

    def change_mode(self, sign: str, wanted: bool = True) -> None:
        """Press Shift+Tab until the mode's name holds `sign`, or no longer does."""
        screen = self.agent.terminal.screen

        def mode() -> str | None:
            # Only Codex has a mode with no name. The others hide theirs while they are busy.
            return _mode(screen()) or ("default" if self.name.startswith("codex") else None)

        while (sign in (before := eventually(mode, explain=screen))) != wanted:
            self.press_until("BTab", lambda was=before: mode() not in (None, was), patience=10)

    def dismiss(self, key: str, dialog: str) -> None:
        # On a busy machine a dialog is slow to close, and a second key would land in the input.
        self.press_until(key, lambda: dialog not in self.agent.terminal.screen(), patience=3)

    def ask_to_run(self, command: str) -> None:
        self.say(f"RUN: {command}")
        self.see(self.agent.manner.asks_permission)
        self.expect("permission prompt", BLOCKED, "permission", command)
        assert self.live.status.waiting_for == command
        # Only embedded Codex leaves orbit to work this out.
        assert self.live.status.is_guess == (
            self.name == "codex" and self.live.status.where != "orbit"
        )


def _soon(condition: Callable[[], object], seconds: float) -> bool:
    try:
        return bool(eventually(condition, seconds, interval=0.01))
    except AssertionError:
        return False


def _mode(screen: str) -> str:
    """As each CLI names it under its input."""
    foot = screen.rpartition("─")[2].rpartition("›")[2]
    return " ".join(re.findall(r"Interactive|Plan|Autopilot|\w+ (?:mode|edits) on", foot))


def a_plain_turn(it: Watcher) -> None:
    it.say("SLOW: 1")
    it.expect("turn begins", WORKING)
    it.expect("turn ends", FINISHED)


def approving_a_slow_tool(it: Watcher) -> None:
    gate = Path(it.live.cwd, f"gate-{len(it.checked)}")
    os.mkfifo(gate)
    it.ask_to_run(f"touch approved; cat {gate.name}")
    it.dismiss(it.agent.manner.approve, it.agent.manner.asks_permission)
    it.expect("approval", WORKING)
    # This opens only once the tool has the other end, so it is still running here.
    with gate.open("w"):
        assert it.sandbox.row(it.live.id)["state"] == WORKING
    it.expect("tool ends", FINISHED)


def denying(it: Watcher) -> None:
    it.ask_to_run("touch denied")
    it.dismiss("4" if it.name == "claude" else "Escape", it.agent.manner.asks_permission)
    it.expect("denial", FINISHED)


def interrupting_a_tool(it: Watcher) -> None:
    it.ask_to_run("touch interrupted; sleep 600")
    it.dismiss(it.agent.manner.approve, it.agent.manner.asks_permission)
    it.expect("approval", WORKING)
    it.press_until("Escape", lambda: it.live.status.state is FINISHED)


def a_question(it: Watcher) -> None:
    options = [{"label": label, "description": label} for label in ("Red", "Blue")]
    codex = {"questions": [{"id": "c", "header": "C", "question": "Tint?", "options": options}]}
    schema = {"properties": {"c": {"type": "string", "enum": ["Red", "Blue"]}}}
    prompt, dialog = {
        "claude": ("ASK: Tint?", "nter to select"),
        "copilot": (
            f"TOOL: ask_user {json.dumps({'message': 'Tint?', 'requestedSchema': schema})}",
            "enter accept",
        ),
    }.get(it.name, (f"TOOL: request_user_input {json.dumps(codex)}", "to submit"))
    if it.name.startswith("codex"):
        it.change_mode(CODEX_PLANS)
    it.say(prompt)
    it.see(dialog)
    it.expect("question", BLOCKED, "question", "Tint?")
    it.dismiss("Enter", dialog)
    it.expect("answer", FINISHED)
    if it.name.startswith("codex"):
        it.change_mode(CODEX_PLANS, wanted=False)


def a_plan(it: Watcher) -> None:
    mode, prompt, dialog = {
        "claude": ("plan mode on", "TOOL: ExitPlanMode {}", "Exit plan mode?"),
        "copilot": ("Plan", 'Plan\nTOOL: exit_plan_mode {"summary": "Do it"}', "Accept plan"),
    }.get(
        it.name,
        (CODEX_PLANS, "SAY: <proposed_plan><br>Do it<br></proposed_plan>", "Implement this"),
    )
    it.change_mode(mode)
    it.say(prompt)
    it.see(dialog)
    it.expect("plan approval", BLOCKED, "plan", "" if it.name == "claude" else "Do it")
    # Codex records only a yes.
    it.dismiss("Enter" if it.name.startswith("codex") else "Escape", dialog)
    it.expect("answer", FINISHED)
    usual = {"claude": "manual mode on", "copilot": "Interactive"}.get(it.name, "")
    it.change_mode(usual)


def a_menu(it: Watcher) -> None:
    it.agent.say("/model")
    it.see("Select model")
    assert it.sandbox.row(it.live.id)["state"] == FINISHED
    it.dismiss("Escape", "Select model")


def a_background_subagent(it: Watcher) -> None:
    """It asks for permission after its parent has replied."""
    task = "RUN: touch delegated"
    copilot = {"name": "helper", "description": "Help", "agent_type": "general-purpose"}
    prompt = {
        "claude": f"TASK: {task}",
        "copilot": f"TOOL: task {json.dumps(copilot | {'prompt': task, 'mode': 'background'})}",
    }.get(it.name, f"TOOL: multi_agent_v1.spawn_agent {json.dumps({'message': task})}")
    it.say(prompt)
    it.see(it.agent.manner.asks_permission)
    it.expect("subagent's prompt", BLOCKED, "permission", "touch delegated")
    assert sum(row.status.running for row in it.rows) == 1
    it.dismiss(it.agent.manner.approve, it.agent.manner.asks_permission)
    it.expect("subagent ends", FINISHED)


def an_api_error(it: Watcher) -> None:
    it.say("FAIL: 400")
    it.see("cripted failure")
    it.expect("API error", BLOCKED, "error", "cripted failure")
    it.say("SAY: recovered")
    it.expect("recovery", FINISHED)


def clearing(it: Watcher) -> None:
    earlier = it.live.id
    it.agent.say("/clear")
    it.until(
        "/clear", lambda: [row.id for row in it.rows if row.status.running] not in ([], [earlier])
    )
    it.say("SAY: afresh")
    it.expect("first turn after /clear", FINISHED)
    assert it.live.id != earlier
    # The shared server keeps a session open for a minute after its last terminal leaves it.
    if it.name != "codex-shared":
        it.until("/clear", lambda: {r.id: r.status.state for r in it.rows}[earlier] is State.IDLE)


def killing(it: Watcher) -> None:
    it.ask_to_run("touch killed")
    session = it.live
    os.kill(session.status.pid, signal.SIGKILL)
    it.until("kill -9", lambda: not it.live or it.live.status.state is State.SHELL)
    row = it.sandbox.row(session.id)
    assert row["state"] in ("idle", "shell")
    assert (row["waiting_for"], row["last_prompt"]) == (None, "RUN: touch killed")


@dataclass(frozen=True)
class Scenario:
    play: Callable[[Watcher], None]
    agents: tuple[str, ...] = ALL


# In order, on one session.
SCENARIOS = (
    Scenario(a_plain_turn),
    Scenario(approving_a_slow_tool),
    Scenario(denying),
    Scenario(a_question),
    Scenario(a_plan),
    Scenario(a_menu, ("claude",)),
    Scenario(a_background_subagent),
    Scenario(an_api_error),
    Scenario(interrupting_a_tool),
    Scenario(clearing),
    Scenario(killing),
)


def play_all(it: Watcher) -> None:
    for scenario in SCENARIOS:
        if it.name in scenario.agents:
            scenario.play(it)
