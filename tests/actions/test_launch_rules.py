"""The pure rules of starting, and what a start-up looks like from outside."""

import json
from pathlib import Path

import pytest

from lab import standin
from lab.panes import pane_terminal, row_when
from orbit.agents.claude import hook
from orbit.agents.contract.launch import Sighting, lasting_arguments, launcher
from orbit.model import State, Status
from orbit.sessions.pane_state import Opening, Phase, is_premature, while_starting


@pytest.mark.parametrize(
    ("agent", "given", "kept"),
    [
        ("claude", "--model opus do-this", "--model opus"),
        ("claude", "--verbose do-this --add-dir a b", "--add-dir a b"),
        ("claude", "-c --model=opus do-this --chrome", "--model=opus --chrome"),
        ("claude", "--resume abc --effort high -- -x", "--effort high"),
        ("codex", "-c a=b -i shot.png --search", "-c a=b --search"),
        ("copilot", "-i do-this --allow-tool a b --yolo", "--allow-tool a b --yolo"),
    ],
)
def test_a_restart_repeats_settings_but_never_a_prompt(agent, given, kept):
    flags = launcher(agent).VALUE_FLAGS, launcher(agent).ONCE_FLAGS
    assert lasting_arguments(given.split(), *flags) == kept.split()


def test_an_rc_file_that_asks_something_needs_attention_and_the_agent_starts_after(sandbox):
    sandbox.write_config(standin.config())
    (sandbox.home / ".bash_profile").write_text("read -p 'Update now? [y/n] ' answer\n")

    row = json.loads(sandbox.orbit("new", "claude", "--json").stdout)

    assert (row["state"], row["waiting_for"]) == ("needs attention", "Update now? [y/n]")
    pane_terminal(sandbox, row["pane"]).press("n", "Enter")
    row_when(sandbox, row["id"], state="finished")


def test_the_hook_prints_nothing_keeps_no_prompt_and_never_fails(sandbox):
    plugin = Path(hook.install(str(sandbox.home / "it's here")))
    events = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]

    def fire(event, payload, root=plugin):
        line, variables = events[event][0]["hooks"][0]["command"], {"CLAUDE_PLUGIN_ROOT": str(root)}
        done = sandbox.run("sh", "-c", line, env=variables, stdin=json.dumps(payload))
        assert done.stdout + done.stderr == ""
        return hook.read(str(plugin.parent), set())

    assert fire("UserPromptSubmit", {"prompt": "a secret"}).state == "working"
    assert "secret" not in (plugin / "UserPromptSubmit").read_text()
    request = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    assert fire("PermissionRequest", request).waiting_for == "make"
    assert fire("Stop", {}, root="/nowhere").state == "needs attention"


RESTING = Status(State.FINISHED, since=100)


@pytest.mark.parametrize(
    ("opening", "opened", "seconds", "wanted"),
    [
        (Opening("loading", None, False), None, 19, "preparing"),
        (Opening("pick a theme", None, False), None, 21, "a start-up dialog"),
        (Opening("its prompt", None, True), None, 21, "preparing"),
        (Opening("", None, False), None, 99, "preparing"),
        (Opening("its prompt", "Trust it?", True), RESTING, 1, "Trust it?"),
        (Opening("its prompt", None, True), RESTING, 1, "ready"),
        (Opening("loading", None, False), RESTING, 9, "preparing"),
        (Opening("a new look", None, False), RESTING, 11, "ready"),
        (Opening("", None, False), RESTING, 11, "preparing"),
    ],
)
def test_a_slow_start_is_told_from_a_question(opening, opened, seconds, wanted):
    status = while_starting(Phase("agent", 100), opening, opened, 0, 100 + seconds)
    assert (status.waiting_for or "preparing" if status else "ready") == wanted


def test_a_start_hook_alone_makes_an_agent_ready_only_once_no_other_signal_has_come():
    started = Sighting(State.FINISHED, "hook", since=100)
    assert is_premature(started, Phase("agent", 99), 101)
    assert not is_premature(started, Phase("agent", 99), 103)
    assert not is_premature(started, Phase("ready", 99), 101)
