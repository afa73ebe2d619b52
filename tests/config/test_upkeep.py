import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.sandbox import REPOSITORY
from orbit.config.load import OVERRIDES, config_path, load_config
from orbit.config.revise import documented, revise
from orbit.config.settings import AgentCommand, AgentSummary, Config, Host
from orbit.config.statements import split
from orbit.config.tables import build
from orbit.config.upkeep import template, tend

FROM_THE_GO_VERSION = """\
# my orbit config
icons = "text"   # I like letters
attach = 'inline'
notify = true
recent_days = 7
sort = "tokens"
group = false
group_by = "project"
spawn_delay = "900ms"
tab_delay = "1s"

# About summaries
[summary]
enabled = true
auto = false
auto_min_new_messages = 8
max_chars = 420
max_input_chars = 12000

[summary.claude]
command = ["claude", "-p", "--model", "claude-haiku-4-5-20251001",
           "--allowed-tools", ""]
max_input_chars = 9000

[summary.codex]
command = ["codex", "exec", "--ephemeral", "--model", "something-cheaper"]

[summary.copilot]
command = ["copilot", "-p", "-s", "--no-ask-user", "--available-tools", ""] # slow!

[dispatch]
timeout = "1h30m"
claude_permission_mode = ""
copilot_allow_all_tools = false

[update]
auto = true
"""


def settings_of(record, above=()):
    for name, value in record._asdict().items():
        if hasattr(value, "_asdict"):
            yield from settings_of(value, (*above, name))
        elif not isinstance(value, Mapping):
            yield (*above, name)


def keeps_every_line(before: str, after: str) -> bool:
    remaining = iter(after.splitlines())
    return all(line in remaining for line in before.splitlines())


def test_the_first_run_writes_a_private_file_that_explains_every_default():
    assert tend() == []

    assert Path(config_path()).read_text() == template()
    assert os.stat(config_path()).st_mode & 0o777 == 0o600
    assert build(Config, tomllib.loads(template()), "", []) == Config()
    explained = {key for key, lines in documented(template()) if lines[0].startswith("# ")}
    assert explained == set(settings_of(Config()))


def test_the_examples_in_the_file_work_once_uncommented(sandbox):
    examples = template().partition("# Tables that you can add:\n")[2]
    sandbox.write_config(template() + re.sub(r"(?m)^# ?", "", examples))

    config, warnings = load_config()

    assert warnings == []
    assert config.summary.by_agent["codex"].max_input_chars == 24000


def test_the_reference_gives_every_setting_with_its_default():
    page = (REPOSITORY / "docs/config.md").read_text()
    rows = dict(re.findall(r"(?m)^\| `([a-z_.A-Z]+)` \| (.*?) \|", page))

    for key, lines in documented(template()):
        assert rows.pop(".".join(key)) == f"`{lines[-1].partition('= ')[2].strip()}`"
    tables = {"summary.AGENT": AgentSummary, "agents.AGENT": AgentCommand, "hosts.NAME": Host}
    others = {f"{table}.{field}" for table, kind in tables.items() for field in kind._fields}
    assert {name for name in rows if not name.isupper()} == {*others, "keys.ACTION"}
    assert OVERRIDES.keys() <= rows.keys()
    for name, kind in Config.__annotations__.items():
        if get_origin(kind) is Literal:
            meaning = re.search(rf"(?m)^\| `{name}` \| .*? \|(.*)", page)[1]
            assert set(re.findall(r"`(\w+)`", meaning)) == set(get_args(kind))


def test_a_file_from_the_go_version_gains_settings_and_loses_only_retired_commands(sandbox):
    path = sandbox.write_config(FROM_THE_GO_VERSION)
    before, warnings = load_config()

    retired, added = tend()

    assert warnings == []
    assert retired.startswith("retired summary.claude.command, summary.copilot.command")
    assert added.endswith("config.toml: theme, notify_command")
    after = path.read_text()
    theirs = re.sub(r'command = \["(claude|copilot)"[^]]*\].*\n', "", FROM_THE_GO_VERSION)
    assert keeps_every_line(theirs, after)
    assert "# About summaries\n[summary]\n" in after
    assert "# slow!" in after
    assert tomllib.loads(after)["summary"]["claude"] == {"max_input_chars": 9000}
    assert load_config() == (before, [])
    assert before.summary.by_agent["codex"].command[-1] == "something-cheaper"
    assert tend() == []
    assert path.read_text() == after


def test_a_retired_command_under_another_agent_is_the_users_own():
    text = '[summary.codex]\ncommand = ["copilot","-p","-s","--no-ask-user","--available-tools",""]'

    assert revise(text, template()).retired == []


def test_a_read_only_file_is_left_alone_and_its_retired_commands_are_not_used(sandbox):
    path = sandbox.write_config(FROM_THE_GO_VERSION)
    path.chmod(0o444)

    assert tend() == []

    assert path.read_text() == FROM_THE_GO_VERSION
    assert load_config()[0].summary.by_agent["claude"] == AgentSummary(max_input_chars=9000)


def test_a_symlink_a_mode_a_byte_order_mark_and_crlf_are_all_kept(sandbox):
    real = sandbox.home / "dotfiles.toml"
    real.write_bytes(b'\xef\xbb\xbfsort = "agent"\r\n[update]\r\nauto = false')
    real.chmod(0o664)
    link = sandbox.write_config("")
    link.unlink()
    link.symlink_to(real)

    assert "dispatch.timeout" in tend()[0]

    data = real.read_bytes()
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o664
    assert data.startswith(b'\xef\xbb\xbfsort = "agent"\r\n')
    assert data.count(b"\n") == data.count(b"\r\n")
    assert load_config()[0].sort == "agent"


@pytest.mark.parametrize("content", [b"icons = ", b"\xff\xfe", b"#" * (2 << 20)], ids=len)
def test_a_file_that_does_not_load_is_not_touched(sandbox, content):
    path = sandbox.write_config("")
    path.write_bytes(content)

    assert tend() == []
    assert path.read_bytes() == content


def test_a_misspelt_key_is_named_with_the_right_one_and_can_be_mended(sandbox):
    path = sandbox.write_config('recnt_days = 5\n# sort = "agent"\n[sumary]\nauto = true\n')

    said = sandbox.orbit("--list").stderr

    assert "unknown key recnt_days; did you mean recent_days?" in said
    assert "unknown key sumary; did you mean summary?" in said
    assert "added to ~/.config/orbit/config.toml: icons" in said
    mended = path.read_text().replace("recnt", "recent").replace("sumary", "summary")
    path.write_text(mended.replace("# sort", "sort"))
    config, warnings = load_config()
    assert (config.recent_days, config.sort, config.summary.auto) == (5, "agent", True)
    assert warnings == []


def test_dotted_keys_are_joined_by_dotted_keys_and_an_inline_table_by_none():
    revision = revise('summary.auto = true\ndispatch = { timeout = "5m" }\n', template())

    assert "\nsummary.max_chars = 420\n" in revision.text
    assert not any(key.startswith("dispatch") for key in revision.added)


TOP = [
    "\n",
    "# [not] a = 'table\n",
    "group=true # ]\n",
    '"icons" = "text"\n',
    'notify_command = [\n  "a]#", # [\n\n  \'b"\',\n]\n',
    'note = """\n[summary]\nauto = \\"""true""""\n',
    "poem = '''\n[update]\n'''\n",
    '"a=b" = { x = [[1], [2]] }\n',
]
TABLES = [
    "[ summary ] # mine\nauto = true\n",
    "[summary.codex]\nmax_input_chars = 5\n",
    '# about runs\n["dispatch"]\n',
    "[[list]]\nx = 1\n[[list]]\nx = 2\n",
    "  [keys]\n  kill = 'X'\n\n",
]


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(TOP), unique=True),
    st.lists(st.sampled_from(TABLES), unique=True),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_any_document_only_gains_lines_and_keeps_its_meaning(top, tables, newline, unfinished):
    text = "".join(top + tables).replace("\n", newline)
    text = text.rstrip() if unfinished else text

    revision = revise(text, template())

    assert "".join(statement.text for statement in split(text)) == text
    assert keeps_every_line(text, revision.text)
    before, after = (build(Config, tomllib.loads(t), "", []) for t in (text, revision.text))
    assert before == after
    assert set(settings_of(Config())) <= {key for key, _ in documented(revision.text)}
