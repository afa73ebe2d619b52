"""The examples in the pages on driving, changes and restoring, on the real CLI."""

import re
import tomllib

from lab.panes import row_when
from lab.sandbox import REPOSITORY
from lab.waiting import eventually
from orbit.config.load import load_config
from orbit.tmux import server
from orbit.ui.keys import Keymap


def examples(page, language):
    text = (REPOSITORY / f"docs/{page}.md").read_text()
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def test_the_shell_examples_work(lab):
    lab.project("work/api")
    lab.project("work/api-fix-the-flaky-test").rename(lab.home / "trusted-by-name")

    for page in ("driving", "changes"):
        lab.run("sh", "-ec", examples(page, "sh"))
    rows = {row["cwd"].rpartition("/")[2]: row for row in lab.rows()}
    assert "haiku" in rows["api"]["model"]
    fresh = rows["api-fix-the-flaky-test"]["id"]
    row_when(lab, fresh, unread=True, branch="orbit/fix-the-flaky-test")

    server.run("kill-server")
    eventually(lambda: not any(row["running"] for row in lab.rows()))
    assert lab.run("sh", "-ec", examples("restore", "sh")).stdout.count(fresh[:8]) == 2
    assert [row["state"] for row in lab.rows()] == ["finished"] * 2


def test_the_config_examples_are_understood(sandbox):
    assert tomllib.loads(examples("driving", "toml")).keys() == {"keys", "agents"}
    sandbox.write_config(examples("driving", "toml"))
    config, warnings = load_config()
    assert (warnings, Keymap(config.keys).label("focus")) == ([], "f2")
    assert config.agents["claude"].args == ("--model", "opus")
