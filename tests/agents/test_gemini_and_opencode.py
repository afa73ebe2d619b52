"""The real Gemini CLI and OpenCode, on mock models."""

import json
import os
import signal

import pytest

from lab import scenarios
from lab.agents import QUIETER_MANNERS, start_agent
from lab.panes import row_when
from lab.scenarios import BLOCKED, FINISHED, Watcher
from lab.waiting import eventually

QUESTIONS = {
    "gemini": ("ask_user", {"type": "yesno"}, "Enter to select"),
    "opencode": ("question", {"options": [{"label": "Red", "description": "Red"}]}, "enter submit"),
}


def requests(lab, name):
    log = lab.gemini_log if name == "gemini" else lab.openai_log
    return [json.loads(line) for line in log.read_text().splitlines()]


def tokens_served(lab, name):
    """For the conversation itself. Neither CLI records what it spends on titles."""
    turns = [each for each in requests(lab, name) if each["body"].get("tools")]
    answered = [each["usage"] for each in turns if each["reply"]["status"] == 200]
    return sum(usage["input"] + usage["output"] for usage in answered)


class QuietWatcher(Watcher):
    def ask_to_run(self, command: str) -> None:
        self.say(f"RUN: {command}")
        self.agent.wait_for_permission_prompt()
        self.expect("permission prompt", BLOCKED, "permission", command)
        assert self.live.status.is_guess == (self.name == "gemini")

    def press_until(self, key, done, patience=0.7) -> None:
        if self.name != "gemini":
            return super().press_until(key, done, patience)
        # It loses no key, and a second Esc would open its menu for rewinding.
        self.agent.terminal.press(key)
        eventually(done, explain=self.agent.terminal.screen)


def a_question(it: Watcher) -> None:
    tool, kind, dialog = QUESTIONS[it.name]
    it.say(
        f"TOOL: {tool} {json.dumps({'questions': [{'question': 'Tint?', 'header': 'T', **kind}]})}"
    )
    it.agent.terminal.wait_for(dialog)
    it.expect("question", BLOCKED, "question", "Tint?")
    it.dismiss("Enter", dialog)
    it.expect("answer", FINISHED)


def in_another_terminal(lab, name) -> tuple[str, str]:
    """Returns a session that is over, and the one that its terminal has gone on to."""
    agent = start_agent(lab, name, lab.project())
    agent.say("SAY: the quokka is ready")
    with QuietWatcher(lab, name, agent) as it:
        for play in (
            scenarios.a_plain_turn,
            scenarios.approving_a_slow_tool,
            scenarios.denying,
            a_question,
            scenarios.an_api_error,
        ):
            play(it)
        first = lab.row(it.live.id)
        assert (first["cwd"], first["where"]) == (str(lab.project()), "elsewhere")
        assert first["tokens"] == tokens_served(lab, name)
        scenarios.interrupting_a_tool(it)

        agent.say("/clear" if name == "gemini" else "/new")
        # The list of commands can take the first Enter.
        Watcher.press_until(it, "Enter", lambda: "interrupted" not in agent.terminal.screen())
        it.ask_to_run("touch afresh")
        assert lab.row(first["id"])["state"] == "idle"
        return first["id"], it.live.id


# One story each, as these CLIs take many seconds to start.
@pytest.mark.timeout(480)
@pytest.mark.parametrize("name", QUIETER_MANNERS)
def test_a_session_is_followed_found_summarised_and_resumed_beside_others(lab, name):
    first, outside = in_another_terminal(lab, name)

    [found] = json.loads(lab.orbit("search", "--json", "quokka").stdout)
    assert found["id"] == first
    assert "The tool call is over." in lab.orbit("show", first).stdout
    assert lab.orbit("summary", first).stdout.strip()
    asked = requests(lab, name)[-1]["body"]
    assert "quokka" in json.dumps(asked)
    offered = asked.get("tools") or []
    assert not any(tool.get("function") or tool.get("functionDeclarations") for tool in offered)

    prompt = "--odd $(start)\nSAY: first answer"
    new = lab.orbit("new", name, "--detach", "--dir", lab.project(), f"--prompt={prompt}")
    new = new.stdout.strip()
    row_when(lab, new, state="finished", messages=2, where="orbit", last_prompt=prompt)
    assert lab.orbit("resume", first, "--detach").stdout.strip() == first
    lab.orbit("send", first, "RUN: touch sent")
    row = row_when(lab, first, state="needs attention", waiting_for="touch sent", where="orbit")
    assert "guess" not in row["state_source"]
    assert "quokka" in json.dumps(requests(lab, name)[-1]["body"])

    # Three in one directory, and the summary's own session is not among the rows.
    rows = {row["id"]: row for row in lab.rows()}
    waiting = {first: "touch sent", outside: "touch afresh", new: None}
    assert {key: row["waiting_for"] for key, row in rows.items()} == waiting
    os.kill(rows[outside]["pid"], signal.SIGKILL)
    lab.orbit("kill", first)
    for ended in (outside, first):
        row_when(lab, ended, state="idle")
    assert lab.row(new)["state"] == "finished"
    assert "cannot" in lab.orbit("dispatch", f"@{name} tidy", check=False).stderr


def test_gemini_needs_attention_while_it_asks_for_trust_though_it_first_looks_ready(lab):
    project = lab.project(trusted=False)

    lab.orbit("new", "gemini", "--detach", "--dir", project, check=False)

    [row] = lab.rows()
    assert (row["state"], row["waiting_for"]) == (BLOCKED, "Do you trust the files in this folder?")
