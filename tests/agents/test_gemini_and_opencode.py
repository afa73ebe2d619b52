"""The real Gemini CLI and OpenCode, on mock models."""

import json

import pytest

from lab import scenarios
from lab.agents import QUIETER_MANNERS, RunningAgent, start_agent
from lab.panes import pane_terminal, row_when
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


def ask_to_run(it: Watcher, command: str) -> None:
    it.say(f"RUN: {command}")
    it.agent.wait_for_permission_prompt()
    it.expect("permission prompt", BLOCKED, "permission", command)
    assert it.live.status.is_guess == (it.name == "gemini" and it.live.status.where != "orbit")


def a_question(it: Watcher) -> None:
    tool, kind, dialog = QUESTIONS[it.name]
    it.say(
        f"TOOL: {tool} {json.dumps({'questions': [{'question': 'Tint?', 'header': 'T', **kind}]})}"
    )
    it.agent.terminal.wait_for(dialog)
    it.expect("question", BLOCKED, "question", "Tint?")
    it.dismiss("Enter", dialog)
    it.expect("answer", FINISHED)


@pytest.mark.parametrize("name", QUIETER_MANNERS)
def test_a_session_in_another_terminal_shows_its_state_at_every_step(lab, name, monkeypatch):
    monkeypatch.setattr(Watcher, "ask_to_run", ask_to_run)
    agent = start_agent(lab, name, lab.project())
    agent.say("SAY: the quokka is ready")
    with Watcher(lab, name, agent) as it:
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
        agent.terminal.wait_until_gone("interrupted")
        it.say("SAY: afresh")
        it.until("a new session", lambda: lab.row(first["id"])["state"] == "idle")
        it.expect("turn ends", FINISHED)
        scenarios.killing(it)

    [found] = json.loads(lab.orbit("search", "--json", "quokka").stdout)
    assert found["id"] == first["id"]
    assert "The tool call is over." in lab.orbit("show", first["id"]).stdout


@pytest.mark.parametrize("name", QUIETER_MANNERS)
def test_orbit_starts_summarises_and_resumes_a_session(lab, name):
    project, prompt = lab.project(), "--odd $(start)\nSAY: first answer"
    session = lab.orbit(
        "new", name, "--detach", "--dir", project, f"--prompt={prompt}"
    ).stdout.strip()
    row = row_when(lab, session, state="finished", messages=2)
    assert (row["where"], row["last_prompt"]) == ("orbit", prompt)

    # A second one in the same directory, with no prompt, is not mistaken for the first.
    other = lab.orbit("new", name, "--detach", "--dir", project).stdout.strip()
    other_pane = row_when(lab, other, state="finished")["pane"]
    RunningAgent(QUIETER_MANNERS[name], pane_terminal(lab, other_pane)).say("RUN: touch asked")
    blocked = eventually(lambda: [r for r in lab.rows() if r["waiting_for"] == "touch asked"])
    assert [(each["pane"], "guess" in each["state_source"]) for each in blocked] == [
        (other_pane, False)
    ]
    assert lab.row(session)["pane"] == row["pane"]
    lab.orbit("kill", blocked[0]["id"])
    lab.orbit("kill", session)
    row_when(lab, session, state="idle")

    assert lab.orbit("summary", session).stdout.strip()
    assert "first answer" in json.dumps(requests(lab, name)[-1]["body"])
    offered = requests(lab, name)[-1]["body"].get("tools") or [{}]
    assert not any(tool.get("function") or tool.get("functionDeclarations") for tool in offered)
    assert len(lab.rows()) == 2

    assert lab.orbit("resume", session, "--detach").stdout.strip() == session
    lab.orbit("send", session, "SAY: second answer")
    row_when(lab, session, state="finished", messages=4)
    assert "first answer" in json.dumps(requests(lab, name)[-1]["body"])
    assert "cannot" in lab.orbit("dispatch", f"@{name} tidy", check=False).stderr
