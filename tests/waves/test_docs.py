"""The examples in the wave pages run as they are written, and their tables match the code."""

import re
import tomllib
from pathlib import Path

from lab.sandbox import REPOSITORY
from lab.waves import write
from orbit.config.tables import build
from orbit.wave.broker.protocol import KINDS
from orbit.wave.config.settings import WaveConfig
from orbit.wave.mcp import server


def page(name):
    return (REPOSITORY / f"docs/{name}.md").read_text()


def blocks(name, language="sh"):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def set_up(wave, config, *specs):
    stand_in = f'{{command = "{wave.sandbox.root}/stand-in", submit_delay_ms = 0}}'
    write(
        wave.sandbox.home / ".config/git-paw/config.toml",
        f'default_cli = "claude"\nspecs.type = "openspec"\n{config}\n'
        f"[clis]\nclaude = {stand_in}\ncodex = {stand_in}\n",
    )
    for name in specs:
        wave.commit(f"openspec/changes/{name}/tasks.md", "- [ ] Work\n")


def shell(wave, script, cwd=None, **variables):
    return wave.sandbox.run("sh", "-ec", script, cwd=cwd or wave.repo, env=variables).stdout


def test_a_wave_is_led_by_the_examples(wave):
    set_up(wave, 'branch_prefix = "feat/"', "auth", "api")
    start, lead = blocks("orchestration")
    start, _, prompt = start.partition("claude ")
    shell(wave, start)
    assert "You are the orchestrator" in (wave.repo / prompt.split()[-1].strip('"')).read_text()

    tree, url = Path(wave.agents()["feat/auth"]["worktree_path"]), wave.status()["broker_url"]
    script, http = blocks("broker")
    assert shell(wave, script, tree) == "last_seq: 0\n"
    assert '"agent_id": "feat-auth"' in shell(wave, http, GIT_PAW_BROKER_URL=url)
    assert "Round per line or per order?" in shell(wave, lead)
    shell(wave, "".join(blocks("conflicts")))
    mail = shell(wave, ".git-paw/scripts/broker.sh poll", tree)
    assert "Round per order." in mail and "Each adds one route" in mail

    wave.run("pause")
    assert "Resumed" in shell(wave, blocks("waves")[0])


def test_the_spec_examples_start_their_agents(wave):
    set_up(wave, "broker.enabled = false", "add-login", "rate-limits", "dark-mode")
    assert "Would start paw-api: 3 agents" in shell(wave, blocks("specs")[0])
    assert list(wave.agents()) == ["spec/add-login", "spec/rate-limits", "spec/dark-mode"]


def test_claude_connects_to_the_server_that_the_example_adds(lab):
    listed = lab.run("sh", "-ec", f"{blocks('mcp')[0]}claude mcp list", cwd=lab.project()).stdout
    assert re.search("orbit: .*Connected", listed)


def test_the_config_examples_load_cleanly():
    warnings = []
    for text in blocks("wave-config", "toml") + blocks("wave-dashboard", "toml"):
        assert isinstance(build(WaveConfig, tomllib.loads(text), "", warnings), WaveConfig)
    assert warnings == []


def keys_of(record):
    for name, value in record._asdict().items():
        yield from keys_of(value) if hasattr(value, "_asdict") else [(name, value)]


def test_every_setting_is_listed_with_its_default():
    lines = page("wave-config").splitlines()
    for name, default in keys_of(WaveConfig()):
        shown = f'`"{default}"`' if isinstance(default, str) else f"`{str(default).lower()}`"
        mentions = [line for line in lines if re.search(rf"[` \[]{name}[`.]", line)]
        assert mentions, name
        assert not default or any(shown in line for line in mentions), name


async def test_every_message_field_and_tool_is_listed(wave):
    rows = {line.split("`")[1]: line for line in page("broker").splitlines() if line[:3] == "| `"}
    for name, kind in KINDS.items():
        assert all(re.search(rf"`{field}\??`", rows[name]) for field in kind.checks), name
        assert ("†" in rows[name]) == kind.reserved, name
    for tool in await server.build(str(wave.repo)).list_tools():
        assert f"`{tool.name}`" in page("mcp")
