"""The pure rules of starting, and what a start-up looks like from outside."""

import json

import pytest

from lab import standin
from lab.panes import pane_terminal, row_when
from orbit.agents.contract.launch import lasting_arguments, launcher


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
