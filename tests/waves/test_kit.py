"""What agents are told must be true of the commands and tools that they have."""

import re
import shlex
from importlib import import_module

import pytest

from orbit.cli.parser import Parser
from orbit.config.settings import Config
from orbit.records import waves
from orbit.records.waves import Member, Receipt
from orbit.wave.config.settings import Supervisor, WaveConfig
from orbit.wave.kit import texts
from orbit.wave.launch import clis
from orbit.wave.launch.crew import TOOLS
from orbit.wave.mcp.server import build

MEMBER = Member("feat-a", "feat/a", "/work/api-feat-a", "claude", task="Add logins")
RECEIPT = Receipt(
    *("paw-api", "/work/api", "/work/api/.git", "api", "2027-01-01T00:00:00Z"),
    mode="supervisor",
    worktrees=(MEMBER, MEMBER._replace(agent_id="feat-b")),
    broker_port=9119,
    broker_secret="s3cret",
    broker_authority="auth0rity",
)
GUIDE = texts.agent_brief(RECEIPT, MEMBER, "")


@pytest.mark.parametrize(
    ("verb", "text", "pattern"),
    [
        ("sweep", texts.skill(Supervisor()), r"(?:^|`)sweep\.sh ([^`\n]+)"),
        ("agent", GUIDE, r"_\w+` \| `([^`]+)` \|$"),
        ("agent", texts.boot_prompt(RECEIPT, MEMBER, has_tools=False), r'broker\.sh ([^"]+)"'),
    ],
    ids=["skill", "guide", "boot prompt"],
)
def test_every_command_that_is_shown_parses(verb, text, pattern):
    parser = Parser(prog=verb)
    import_module(f"orbit.cli.wave.verbs.{verb}").configure(parser)
    commands = re.findall(pattern, text, re.MULTILINE)
    assert len(commands) >= 5
    for command in commands:
        parser.parse_args(shlex.split(command.replace("LAST_SEQ", "7")))


async def test_the_tools_that_need_no_approval_are_all_that_a_worktree_is_offered(wave):
    tree = str(wave.sandbox.home / "tree")
    wave.git("worktree", "add", "-q", tree)
    members = (MEMBER._replace(worktree_path=tree),)
    repo = str(wave.repo)
    waves.save(RECEIPT._replace(repo_path=repo, git_dir=f"{repo}/.git", worktrees=members))
    assert {tool.name for tool in await build(tree).list_tools()} == set(TOOLS)
    told = GUIDE + texts.boot_prompt(RECEIPT, MEMBER, has_tools=True)
    assert set(re.findall(r"\b(?:publish|read)_\w+", told)) <= set(TOOLS)


@pytest.mark.parametrize("name", ["gemini", "opencode"])
def test_an_agent_that_cannot_be_given_tools_is_launched_without_them(name):
    program = clis.known(WaveConfig(), Config())[name]
    assert (program.agent, program.coordinator) == (name, None)
    assert clis.approval_arguments(program, "auto") == []


def test_the_briefs_name_the_peers_and_the_gates_but_no_secret():
    root = texts.orchestrator_brief(RECEIPT, driven=False)
    assert "http://127.0.0.1:9119" in root and "The other agents: `feat-b`." in GUIDE
    assert not re.search("s3cret|auth0rity", root + GUIDE)
    assert "`make test $ARGS`" in texts.skill(Supervisor(test_command="make test $ARGS"))
