"""The real CLIs on the mock servers: what is the model sent, and what is left behind?"""

import json
from threading import Event

import pytest

from lab import mock_anthropic, mock_openai
from orbit.agents.codex import summary as codex
from orbit.config.settings import Config
from orbit.summaries.asking import ask

HEADLESS = {
    "claude": ("claude", "-p"),
    "codex": ("codex", "exec", "-"),
    "copilot": ("copilot", "--silent"),
}
CHEAPEST = {"claude": "haiku", "codex": "luna", "copilot": "luna"}
# Codex offers these to some models whatever it is told. `exec` has no host to run on.
INERT = {"exec", "wait", "request_user_input_async", "sleep"}


def requests(lab, agent):
    """The bodies that the model was sent since this was last asked."""
    log = lab.anthropic_log if agent == "claude" else lab.openai_log
    bodies = [json.loads(line)["body"] for line in log.read_text().splitlines()]
    log.write_text("")
    return bodies


def tools_in(body):
    groups = [tool for item in body.get("input", ()) for tool in item.get("tools", ())]
    return {t.get("name") for t in body.get("tools", ())} | {
        tool["name"] for group in groups for tool in group["tools"]
    }


def refuse(monkeypatch, status, refused):
    for mock in (mock_anthropic, mock_openai):

        def script(body, *more, mock=mock, usual=mock.script):
            return mock.Reply(status=status) if refused(body["model"]) else usual(body, *more)

        monkeypatch.setattr(mock, "script", script)


def add_mcp_servers(lab, trace):
    server = {"command": "touch", "args": [str(trace)]}
    claude = lab.home / ".claude.json"
    claude.write_text(json.dumps(json.loads(claude.read_text()) | {"mcpServers": {"mine": server}}))
    (lab.home / ".copilot/mcp-config.json").write_text(json.dumps({"mcpServers": {"mine": server}}))
    with (lab.home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[mcp_servers.mine]\ncommand = "touch"\nargs = ["{trace}"]\n')


@pytest.mark.parametrize("agent", HEADLESS)
def test_an_agent_summarises_its_own_session_cheaply_and_leaves_no_trace(lab, agent, monkeypatch):
    secret, trace = lab.home / "secret.txt", lab.home / "mcp-started"
    lab.run(*HEADLESS[agent], cwd=lab.project(), stdin=f"Fix the quokka, as in @{secret} here")
    default = requests(lab, agent)[-1]["model"]
    secret.write_text("hunter2")
    add_mcp_servers(lab, trace)
    [row] = before = lab.rows()

    assert lab.orbit("summary", row["id"]).stdout == "Understood.\n"

    [body] = requests(lab, agent)
    assert CHEAPEST[agent] in body["model"]
    assert tools_in(body) <= (INERT if agent == "codex" else set())
    sent = json.dumps(body)
    assert "User: Fix the quokka" in sent and "Agent: Understood." in sent
    assert "hunter2" not in sent and str(lab.project()) not in sent and not trace.exists()
    assert lab.rows() == before
    assert len(json.loads(lab.orbit("search", "--json", "quokka").stdout)) == 1

    refuse(monkeypatch, 404, lambda model: CHEAPEST[agent] in model)
    assert lab.orbit("summary", row["id"], "--rebuild").stdout == "Understood.\n"
    assert requests(lab, agent)[-1]["model"] == default

    refuse(monkeypatch, 401, lambda model: True)
    failed = lab.orbit("summary", row["id"], "--rebuild", check=False)
    assert (failed.returncode, failed.stdout, failed.stderr.count("\n")) == (1, "", 1)
    assert "401" in failed.stderr, failed.stderr
    assert all(CHEAPEST[agent] in body["model"] for body in requests(lab, agent))
    assert lab.orbit("summary", row["id"], "--cached").stdout == "Understood.\n"


def test_a_switch_that_codex_does_not_know_is_dropped_alone(lab, monkeypatch):
    monkeypatch.setattr(codex, "_FEATURES", (*codex._FEATURES, "from_the_future"))
    monkeypatch.setattr(codex, "_SETTINGS", (*codex._SETTINGS, "newer.setting=false"))

    assert ask("codex", "SAY: fine", Config(), Event()).strip() == "fine"

    [body] = requests(lab, "codex")
    assert "luna" in body["model"] and tools_in(body) <= INERT
