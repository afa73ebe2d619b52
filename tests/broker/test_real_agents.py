"""A wave of real CLIs on the mock models: true states, mail, and the calls for the user."""

import json
import time

from lab.agents import MANNERS, RunningAgent
from lab.panes import pane_terminal
from lab.waiting import eventually
from lab.waves import Wave
from orbit.records import waves
from orbit.sessions.evidence.calls import ORCHESTRATOR_SECONDS
from orbit.wave.broker import client, messages
from orbit.wave.broker.publish import open_journal, send


class Crew:
    def __init__(self, lab, branches):
        self.lab, self.wave = lab, Wave(lab, lab.project())
        self.wave.run("start", "--detach", "--supervisor", "--branches", branches)
        self.receipt = waves.require(str(self.wave.repo)).receipt
        self.dashboard = self.pane(self.receipt.dashboard_pane)
        self.wave.wait_until_idle(len(self.receipt.worktrees))
        for member in self.receipt.worktrees:
            self.expect(member.agent_id, "idle")

    def pane(self, pane):
        return pane_terminal(self.lab, pane)

    def agent(self, name):
        member = self.receipt.member(name)
        return RunningAgent(MANNERS[member.cli], self.pane(member.pane))

    def row(self, name):
        rows = client.probe(self.receipt.broker_url, 60)["agents"]
        return next((row for row in rows if row["agent_id"] == name), {})

    def session(self, name):
        pane = self.receipt.member(name).pane
        return next(row for row in self.lab.rows() if row.get("pane") == pane)

    def expect(self, name, status, phase=None):
        def shown():
            row = self.row(name)
            return (row.get("status"), row.get("phase")) == (status, phase) and row

        return eventually(shown, 120, lambda: f"{self.row(name)}\n{self.wave.screens()}")

    def prompts(self, name):
        shown = json.loads(self.lab.orbit("show", self.session(name)["id"], "--json").stdout)
        return [entry["text"] for entry in shown["entries"] if entry["role"] == "user"]

    def tell(self, name, text):
        command = (".git-paw/scripts/sweep.sh", "tell", name, text)
        done = self.lab.run(*command, cwd=self.wave.repo, check=False)
        print(done.stderr)
        return done.returncode


def test_a_prompt_shows_unaided_and_mail_waits_until_it_is_answered(lab):
    crew = Crew(lab, "feat/cl:claude,feat/cx:codex,feat/cp:copilot")
    names = ("feat-cl", "feat-cx", "feat-cp")

    for name in names:
        assert crew.tell(name, f"RUN: touch {name}.txt") == 0
    for name in names:
        assert f"touch {name}.txt" in crew.expect(name, "working", "stuck-on-prompt")["waiting_for"]
        crew.wave.sweep("feedback-gate", name, "scope", "Say 1 or y, and $(nothing) else.")
    crew.dashboard.wait_for("stuck-on-prompt", "touch feat-cl.txt")
    assert crew.tell("feat-cl", "1") == crew.tell("0", "into the dashboard") == 3
    assert crew.wave.sweep("detect-stuck").count("stuck-on-prompt") == 3
    assert "touch" in crew.wave.sweep("capture", "1")
    assert crew.wave.sweep("snapshot").count("=== feat-c") == 3

    for name in names:
        assert crew.row(name)["phase"] == "stuck-on-prompt" and "modified_files" not in crew.row(
            name
        )
        crew.agent(name).approve()
    letter = "[wave] Feedback from supervisor:\n[scope] Say 1 or y, and $(nothing) else."
    for name in names:
        eventually(
            lambda name=name: letter in map(str.strip, crew.prompts(name)),
            120,
            crew.wave.screens,
            0.5,
        )
        crew.expect(name, "idle")
        assert [prompt.strip() for prompt in crew.prompts(name)[2:]] == [letter]

    assert crew.tell("feat-cl", "FAIL: 400") == 0
    crew.expect("feat-cl", "working", "stuck-stream-timeout")
    crew.agent("feat-cx").say("/quit")
    crew.expect("feat-cx", "exited")
    assert crew.tell("feat-cx", "echo into the shell") == 3


def test_a_question_or_a_stall_calls_for_the_user_until_it_is_over(lab):
    crew = Crew(lab, "feat/cl:claude")
    notices = lab.home / "notices"
    command = ["sh", "-c", f'echo "$ORBIT_WAITING_FOR" >> {notices}']
    lab.write_config(f"notify_command = {json.dumps(command)}")
    notices.touch()
    main = lab.dashboard()
    ask = 'TOOL: mcp__orbit__publish_question {"question": "Per line or per order?"}'
    block = 'TOOL: mcp__orbit__publish_blocked {"needs": "a ruling", "from": "supervisor"}'

    assert crew.tell("feat-cl", f"{ask} ;; {block}") == 0
    crew.expect("feat-cl", "blocked")
    crew.dashboard.wait_for("asks: Per line or per order?")
    main.wait_for("▲", "Per line or per order?")
    eventually(lambda: "Per line or per order?" in notices.read_text())
    assert crew.session("feat-cl")["waiting_for"] == "Per line or per order?"
    main.press("W")
    main.wait_for("🟡 blocked", "needs a ruling from supervisor", "q back")
    main.press("q")
    main.wait_for("SESSIONS")

    crew.wave.sweep("answer", "feat-cl", "SAY: carrying on per line")
    crew.expect("feat-cl", "idle")
    assert crew.prompts("feat-cl")[-1].strip().endswith("supervisor:\nSAY: carrying on per line")
    eventually(lambda: crew.session("feat-cl")["state"] == "finished")

    with open_journal(crew.receipt) as journal, journal.writing() as state:
        state.clock = state.clock._replace(progress_at=time.time() - state.rules.stall_seconds)
    main.wait_for("wave stalled")
    eventually(lambda: "wave stalled: no progress in paw-api" in notices.read_text())
    assert crew.session("feat-cl")["state"] == "needs attention"
    crew.wave.commit("a.py", cwd=crew.receipt.worktrees[0].worktree_path)
    crew.expect("feat-cl", "committed")
    main.wait_until_gone("wave stalled")

    # With an orchestrator at work, the user hears only of a question that it leaves open.
    crew.wave.sweep("status-publish", "Here")
    send(crew.receipt, messages.question("feat-cl", "Which currency?"))
    assert crew.session("feat-cl")["state"] == "finished"
    with open_journal(crew.receipt) as journal, journal.writing() as state:
        asked = state.questions["feat-cl"]
        state.questions["feat-cl"] = asked._replace(since=asked.since - ORCHESTRATOR_SECONDS)
    assert crew.session("feat-cl")["waiting_for"] == "Which currency?"
