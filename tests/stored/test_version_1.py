"""What the first release stored must open whole in every later one.

`v1/` holds its config and state folders, with the home written as /home/user. Never change a file
there: a new format gets a folder of its own beside it.
"""

import json
import sys
from pathlib import Path

import pytest

from lab.records import prompt, save
from orbit import paths
from orbit.config.load import config_path, load_config
from orbit.config.upkeep import tend
from orbit.records import dispatches, drafts, launches, seen, view
from orbit.sessions.occupancy import has_resumed
from orbit.update import sources

PINNED, HIDDEN, PINNED_GEMINI = (f"{letter * 8}-0000-4000-8000-000000000000" for letter in "abc")
DISPATCHED = "563b8a9d-6ca1-4fc8-bb38-18e4ad9bc6b2"
LAUNCHED, LAUNCH = "0cbbca67-a15c-423d-8aa5-b92ec1621b6a", "1a2e102167b060b9b"


def thaw(name, folder):
    frozen = Path(__file__).parent / "v1" / name
    for file in filter(Path.is_file, frozen.rglob("*")):
        target = Path(folder) / file.relative_to(frozen)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.read_bytes().replace(b"/home/user", paths.home().encode()))


@pytest.fixture(autouse=True)
def state(sandbox):
    thaw("state", paths.state())
    for session in (HIDDEN, LAUNCHED):
        save(sandbox.home, prompt("hello"), session_id=session)


def printed(sandbox, *words):
    done = sandbox.orbit(*words, "--json")
    assert done.stderr == ""
    return json.loads(done.stdout)


def test_the_config_keeps_each_line_and_value_and_the_view_chosen_under_it(monkeypatch):
    monkeypatch.delenv("ORBIT_NO_UPDATE")
    thaw("config", paths.config())
    before = Path(config_path()).read_text().splitlines()

    tend()

    after = iter(Path(config_path()).read_text().splitlines())
    assert all(line in after for line in before)
    config, warnings = load_config()
    assert warnings == []
    assert (config.icons, config.theme, config.attach) == ("text", "light", "inline")
    assert (config.notify, config.notify_command) == (False, ("true", "two words"))
    assert (config.sort, config.group, config.group_by) == ("tokens", True, "agent")
    assert (config.recent_days, config.spawn_delay, config.tab_delay) == (7, 1.5, 0.25)
    summary, codex = config.summary, config.summary.by_agent["codex"]
    assert (summary.enabled, summary.auto, summary.auto_min_new_messages) == (False, True, 4)
    assert (summary.max_chars, summary.max_input_chars) == (300, 9000)
    assert (codex.command, codex.max_input_chars) == (("codex", "exec"), 24000)
    dispatch, agent, host = config.dispatch, config.agents["codex"], config.hosts["build"]
    assert (dispatch.timeout, dispatch.claude_permission_mode) == (5400, "plan")
    assert dispatch.copilot_allow_all_tools and not config.update.auto
    assert (agent.command, agent.args) == (("my-codex",), ("--search",))
    assert (host.destination, host.command) == ("me@build.invalid", ("~/bin/orbit",))
    assert config.keys == {"kill": ("X",)}
    assert view.recall_view(config) == ("project", None)


def test_marks_kept_copies_a_summary_and_an_alias_outlive_the_agents_own_files(sandbox):
    rows = {row["id"]: row for row in printed(sandbox, "--list")}

    pinned, gemini = rows[PINNED], rows[PINNED_GEMINI]
    assert (pinned["title"], pinned["messages"], pinned["tokens"]) == ("Café 語", 4, 120)
    assert (gemini["title"], gemini["cwd"]) == ("Keep the tapir", "/work/api")
    assert pinned["pinned"] and gemini["pinned"] and rows[HIDDEN]["hidden"]
    shown = sandbox.orbit("show", "new-19a").stdout
    assert shown.index("Before the rewrite.") < shown.index("After the rewrite.")
    summary = printed(sandbox, "summary", "--cached", PINNED)
    assert (summary["summary"], summary["stale"]) == ("The okapi was kept.", False)


def test_a_dispatch_that_stopped_still_needs_attention(sandbox):
    [row] = [row for row in printed(sandbox, "--list") if row["id"] == DISPATCHED]

    assert (row["state"], row["waiting_for"]) == ("needs attention", "touch approved")
    assert (row["dispatch"]["status"], row["title"]) == ("stopped", "RUN: touch approved")
    assert "stopped to ask you" in Path(dispatches.log_path(DISPATCHED)).read_text()


def test_a_launch_is_offered_for_restoring_with_its_options_unless_it_was_ended(sandbox):
    assert [row["id"] for row in printed(sandbox, "restore", "--dry-run")] == [LAUNCHED]

    launch = launches.load(LAUNCH)
    assert (launch.cwd, launch.args) == (f"{sandbox.home}/work/api", ["--model", "sonnet"])
    assert has_resumed(LAUNCH, LAUNCHED)


def test_a_draft_and_what_was_last_seen_come_back():
    draft = drafts.recover()

    assert (draft.agent, draft.directory) == ("codex", "/work/api")
    assert draft.text == "Fix the café\nthen test"
    assert seen.read() == {LAUNCHED: 1_799_000_000.5}


def test_a_tag_that_an_update_chose_is_still_no_pin(sandbox, monkeypatch):
    monkeypatch.setattr(sys, "prefix", f"{sandbox.home}/.local/share/uv/tools/orbit-agents")

    sources.refuse_if_pinned("refs/tags/v0.2.0")
    with pytest.raises(sources.LeftAlone):
        sources.refuse_if_pinned("refs/tags/v0.3.0")
