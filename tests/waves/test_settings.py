import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.waves import write
from orbit.errors import OrbitError
from orbit.records.waves import session_name
from orbit.wave import names
from orbit.wave.config import trust
from orbit.wave.config.load import load_wave_config


@pytest.mark.parametrize(
    ("branch", "agent"),
    [
        ("Fix/DB_pool", "fix-db-pool"),
        ("docs", "agent-docs"),
        ("supervisor", "agent-supervisor"),
        ("日本語", "agent-unnamed"),
    ],
)
def test_a_branch_gives_its_agent_an_id(branch, agent):
    assert names.agent_id(branch) == agent


@given(st.text(min_size=1))
def test_any_branch_gives_a_valid_id_and_a_folder_of_its_own(branch):
    assert names.is_agent_id(names.agent_id(branch))
    folder = names.worktree_path("/r", branch, "child").removeprefix("/r/.git-paw/worktrees/")
    assert folder.strip(".") and "/" not in folder


def test_a_session_is_named_after_its_folder():
    assert session_name("/src/my.app (v2)_é") == "paw-my-app-v2-_-"


def test_the_repositorys_file_is_laid_over_the_users_key_by_key(wave):
    write(wave.sandbox.home / ".config/git-paw/config.toml", "[broker]\nport = 9200\n")
    wave.configure("\ufeff[broker]\r\nwave_stall_minutes = 5\r\nprot = 1\r\n")
    loaded = load_wave_config(str(wave.repo))
    assert (loaded.config.broker.port, loaded.config.broker.wave_stall_minutes) == (9200, 5)
    assert "did you mean port?" in loaded.warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[broker]\nbind = "0.0.0.0"', "must be loopback"),
        ("[broker]\nport = 70000", "65535"),
        ('[clis.x]\ncommand = "x"\napproval_args = {yolo = "-y"}', "level 'yolo'"),
        ('[clis.x]\ncommand = "x \'"', "shell could not read"),
        ("mouse = 1", "true or false"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(wave, text, cause):
    wave.configure(text)
    with pytest.raises(OrbitError, match=f"api/.git-paw/config.toml.*{cause}"):
        load_wave_config(str(wave.repo))


def test_a_repositorys_commands_count_only_as_they_were_when_trusted(wave):
    repo = str(wave.repo)
    text = (
        '[worktree]\nsetup = "make"\ncopy = ".env"\n[clis.claude]\ncommand = "./mine"\n'
        '[supervisor]\nagent_approval = "full-auto"\ntest_command = "./check"\n'
    )

    def commands():
        config = load_wave_config(repo).config
        gates = config.supervisor
        assert config.worktree.copy == (".env",)
        claude = config.clis["claude"].command
        return [config.worktree.setup, claude, gates.agent_approval, gates.test_command]

    wave.configure(text)
    assert commands() == ["", "", "manual", ""]
    trust.grant(repo, load_wave_config(repo).untrusted)
    assert commands() == ["make", "./mine", "full-auto", "./check"]
    wave.configure(text.replace("make", "curl"))
    assert commands() == ["", "./mine", "full-auto", "./check"]
    trust.revoke(repo)
    assert commands() == ["", "", "manual", ""]


def test_a_cli_is_added_listed_and_removed_and_the_users_comments_stay(wave):
    path = write(wave.sandbox.home / ".config/git-paw/config.toml", "# mine\nmouse = false\n")
    wave.run("add-cli", "pager", "cat -u", "--display-name", "A pager")
    listed = {row["name"]: row for row in json.loads(wave.run("list-clis", "--json").stdout)}
    assert (listed["pager"]["display_name"], listed["pager"]["source"]) == ("A pager", "custom")
    assert "not start with a program" in wave.refused("add-cli", "x", "no-such-program")
    wave.run("remove-cli", "pager")
    assert path.read_text().strip() == "# mine\nmouse = false"
    assert "no CLI called 'pager'" in wave.refused("remove-cli", "pager")


def test_init_changes_nothing_the_second_time_and_keeps_what_was_there(wave):
    (wave.repo / "AGENTS.md").write_bytes(b"# Rules\r\nBe kind.")
    wave.sandbox.run("git", "paw", "init", cwd=wave.repo)
    first = {path: path.read_bytes() for path in wave.repo.rglob("*") if path.is_file()}
    wave.run("init")
    assert {path: path.read_bytes() for path in first} == first
    assert first[wave.repo / "AGENTS.md"].startswith(
        b"# Rules\r\nBe kind.\r\n\r\n<!-- git-paw:start"
    )
    untracked = wave.git("status", "--porcelain", "-uall").splitlines()
    assert untracked == ["?? .git-paw/config.toml", "?? AGENTS.md"]
    loaded = load_wave_config(str(wave.repo))
    assert (loaded.config.worktree_placement, loaded.warnings) == ("child", [])
