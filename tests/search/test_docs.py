"""The examples in the pages on search, summaries, usage and kept history."""

import re

from lab import records, traffic
from lab.records import prompt, reply
from lab.sandbox import REPOSITORY
from lab.summarisers import Summariser
from orbit.config.load import load_config

ID = "3f2a0000-0000-4000-8000-000000000000"


def examples(page, language):
    text = (REPOSITORY / f"docs/{page}.md").read_text()
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def test_the_shell_examples_work(sandbox):
    Summariser(sandbox)
    cwd = sandbox.home / "work/api"
    said = prompt("Crème Brûlée, with --force", cwd), reply("Done.", cwd=cwd)
    records.save(
        sandbox.home, *said, traffic.command("terraform destroy", "", cwd=cwd), session_id=ID
    )

    def printed(page):
        return sandbox.run("sh", "-ec", examples(page, "sh")).stdout

    found = printed("search")
    for wanted in ("prompt: Crème", "tool call: terraform", '"found_in":"prompt"', '"entries":'):
        assert wanted in found
    assert "## You" in (sandbox.home / "conversation.md").read_text()
    assert printed("summaries") == "Gist number 1.\nGist number 1.\nGist number 2.\n"
    assert printed("usage").count("200 tokens") == 2
    printed("history")
    row = sandbox.row(ID)
    assert (row["pinned"], row["title"], "hidden" in row) == (True, "Webhook retries", False)


def test_the_config_example_is_understood(sandbox):
    sandbox.write_config(examples("summaries", "toml"))

    config, warnings = load_config()

    assert warnings == [] and "a-cheaper-one" in config.summary.by_agent["codex"].command
