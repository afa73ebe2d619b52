import json
import shutil
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from lab.sandbox import ORBIT
from lab.tmuxes import each_tmux  # noqa: F401
from lab.waiting import eventually
from lab.waves import Wave, add_stand_in, write
from orbit.errors import OrbitError
from orbit.tmux import keyboard, layout
from orbit.wave.launch import grid, typing_in

NO_BROKER = "[broker]\nenabled = false\n"


def geometry(wave, target="paw-api:0"):
    """Each pane's label, left, top, width and height, in the order of their indexes."""
    fields = "#{@paw_label} #{pane_left} #{pane_top} #{pane_width} #{pane_height}"
    lines = wave.tmux("list-panes", "-t", target, "-F", fields).splitlines()
    return [(label, *map(int, rest)) for label, *rest in (line.split(" ") for line in lines)]


def pids(wave):
    lines = wave.tmux("list-panes", "-st", "paw-api", "-F", "#{@paw_label} #{pane_pid}")
    return dict(line.split(" ") for line in lines.splitlines())


def traces(wave):
    """All that a launch could leave behind."""
    return (
        sorted(path.name for path in wave.repo.parent.iterdir()),
        sorted(path.name for path in wave.repo.iterdir()),
        wave.git("for-each-ref"),
        wave.git("worktree", "list"),
        (wave.repo / ".git/config").read_text(),
        wave.tmux("list-sessions"),
        list((wave.sandbox.home / ".local/state/orbit/waves").glob("*")),
    )


def test_a_wave_is_started_changed_paused_and_purged(wave):
    wave.commit("AGENTS.md", "Use tabs.\n")
    before = traces(wave)
    odd = "fix/$(touch${IFS}x);'#{q}`"
    assert "Would start paw-api: 1 agent" in wave.run("start", "--branches=a/b", "--dry-run").stdout
    assert traces(wave) == before

    wave.run("start", "--branches", f"feat/auth,{odd}", "--task", "Add logins")
    status, agents = wave.status(), wave.agents()
    auth = Path(agents["feat/auth"]["worktree_path"])
    assert (status["status"], status["broker"], auth.name) == ("active", "running", "api-feat-auth")
    assert status["broker_url"] in wave.heard(auth, "You are feat-auth")
    brief = (auth / ".git-paw/AGENTS.local.md").read_text()
    assert brief.startswith("Use tabs.") and "Add logins" in brief
    assert [wave.git("status", "--porcelain", cwd=top) for top in (wave.repo, auth)] == ["", ""]
    assert [pane[0] for pane in geometry(wave)] == ["dashboard", "feat/auth", odd]
    assert "authority" not in json.loads(wave.run("status", "--json", cwd=auth).stdout)
    secret = status["broker_url"].rpartition("/")[2]
    assert not any(secret in line for line in wave.command_lines())
    assert secret not in wave.run("status").stdout
    wave.sandbox.run(".git-paw/scripts/broker.sh", "blocked", "a key", "supervisor", cwd=auth)
    assert "already running" in wave.refused("start")

    grid_of_two, running = geometry(wave), pids(wave)
    wave.run("pause")
    assert (wave.status()["status"], wave.status()["broker"]) == ("paused", "paused")
    wave.run("add", "docs")
    docs = Path(wave.agents()["docs"]["worktree_path"])
    assert "You are" not in wave.heard(docs, "started")
    wave.run("start")
    wave.heard(docs, "You are agent-docs")
    assert wave.status()["broker_url"] == status["broker_url"]

    (docs / "draft.md").write_text("unsaved\n")
    assert "draft.md" in wave.refused("remove", "docs")
    restore = wave.run("remove", "docs", "--force").stdout.partition("Restore: git ")[2]
    assert wave.git("show", f"{restore.split()[2]}:draft.md") == "unsaved"
    assert geometry(wave) == grid_of_two
    assert all(pids(wave)[label] == running[label] for label in ("dashboard", "feat/auth", odd))

    wave.commit("login.py", cwd=auth)
    assert "pass --force" in wave.refused("purge")
    report = wave.run("purge", "--force", cwd=auth).stdout
    assert "feat/auth: Kept the branch feat/auth" in report
    assert wave.git("branch", "--format=%(refname:short)").split() == ["feat/auth", "main"]
    assert traces(wave)[:2] + traces(wave)[3:] == before[:2] + before[3:]
    assert wave.status() == {"session": None}
    assert not list(wave.sandbox.root.rglob("x"))


def test_two_repositories_of_one_name_run_at_once_and_a_crash_costs_nothing(sandbox, wave):
    other = Wave(sandbox, sandbox.project("elsewhere/api"))
    other.configure('worktree_placement = "child"')
    wave.run("start", "--branches", "feat/a,feat/b")
    other.run("start", "--branches", "feat/c", "--supervisor")
    assert (wave.status()["session"], other.status()["session"]) == ("paw-api", "paw-api-2")
    assert other.git("status", "--porcelain", "-uall") == "?? .git-paw/config.toml"
    first, second = (Path(agent["worktree_path"]) for agent in wave.agents().values())
    (first / "draft.py").write_text("unsaved\n")
    wave.commit("kept.py", cwd=second)
    url = wave.status()["broker_url"]

    psutil.Process(int(pids(wave)[""])).kill()
    eventually(lambda: wave.status()["broker"] == "not responding")
    assert "Repaired" in wave.run("start").stdout
    assert "no stale wave" in wave.run("purge", "--stale").stdout

    wave.crash()
    shutil.rmtree(second)
    assert wave.status()["status"] == "stopped"
    assert "use `orbit wave add`" in wave.refused("start", "--branches", "feat/z")
    wave.run("start")
    assert (first / "draft.py").exists() and (second / "kept.py").exists()
    assert (wave.status()["status"], wave.status()["broker_url"]) == ("active", url)
    assert [pane[0] for pane in geometry(wave)] == ["dashboard", "feat/a", "feat/b"]
    assert "Purged paw-api-2" in other.run("purge", "--stale").stdout


def test_a_worktree_starts_usable_once_the_repository_is_trusted(wave):
    add_stand_in(wave.sandbox, NO_BROKER)
    wave.commit(".gitignore", ".env\nbuilt\n")
    (wave.repo / ".env").write_text("KEY=1\n")
    wave.configure(
        '[worktree]\ncopy = [".env"]\nsetup = "cp .env built"\n'
        '[presets.one]\nbranches = ["feat/a"]\n[supervisor]\nagent_approval = "auto"\n'
        '[clis.stand-in.approval_args]\nauto = "--edit freely"\n'
    )
    before = traces(wave)
    assert "orbit wave trust" in wave.refused("start", "--preset", "one")
    assert traces(wave) == before
    assert "cp .env built" in wave.run("trust", "--yes").stdout
    wave.run("start", "--preset", "one")
    tree = Path(wave.agents()["feat/a"]["worktree_path"])
    assert (tree / "built").read_text() == "KEY=1\n"
    assert "started --edit freely" in wave.heard(tree, "You are")
    assert [pane[0] for pane in geometry(wave)] == ["feat/a"]

    def servers():
        return [line for line in wave.command_lines() if line == "sleep 4242"]

    wave.tmux("send-keys", "-t", wave.agents()["feat/a"]["pane"], "serve", "Enter")
    eventually(servers)
    wave.run("stop")
    assert (servers(), wave.status()["status"], tree.exists()) == ([], "stopped", True)

    (tree / ".env").write_text("KEY=2\n")
    wave.configure("broken [")
    report = wave.run("purge", "--force").stdout
    assert "ignored, to be deleted: built" in report
    shelter = report.partition("Moved to ")[2].partition(": ")[0]
    assert Path(shelter, ".env").read_text() == "KEY=2\n"


@pytest.mark.parametrize(
    ("config", "words", "cause"),
    [
        ("", "a/b,a_b", "a/b and a_b would share the agent id a-b"),
        ("", "ok/x,--force", "not a valid branch name"),
        ("", "ok/x,main", "main is checked out"),
        ("", "ok/x,ok/x/y", "cannot lock ref"),
        ("", "ok/x,ok/y:cluade", "did you mean claude?"),
        ("", ",".join(f"b/{n}" for n in range(26)), "at most 25"),
        ('[worktree]\nsetup = "touch junk; test ${PWD##*-} = x"', "ok/x,ok/y", "exited 1"),
        ("[clis.bad]\ncommand = \"sh -c 'echo no licence; exit 3'\"", "ok/x:bad", "no licence"),
        ("[broker]\nport = PORT", "ok/x", "cannot bind port"),
    ],
)
def test_a_launch_that_fails_leaves_nothing_behind(wave, config, words, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        add_stand_in(wave.sandbox, config.replace("PORT", str(taken.getsockname()[1])))
        before = traces(wave)
        assert cause in wave.refused("start", f"--branches={words}")
    assert traces(wave) == before


@pytest.mark.parametrize("moment", ["checkout", "set-up"])
def test_a_worktree_whose_making_was_killed_is_made_again(wave, moment):
    once = wave.sandbox.home / "once"
    die = f"test -e {once} || {{ touch {once}; kill -9 0; }}"
    setup = f"{die}; touch built" if moment == "set-up" else "touch built"
    add_stand_in(wave.sandbox, f'{NO_BROKER}[worktree]\nsetup = "{setup}"')
    wave.commit(".gitattributes", "a.txt filter=fatal\n")
    wave.commit("a.txt")
    if moment == "checkout":
        wave.git("config", "filter.fatal.smudge", f"{die}; cat")
    start = [ORBIT, "wave", "start", "--branches", "feat/a"]
    assert subprocess.run(start, cwd=wave.repo, start_new_session=True).returncode == -9

    wave.run("start")

    tree = Path(wave.agents()["feat/a"]["worktree_path"])
    assert wave.git("status", "--porcelain", cwd=tree) == "?? built"
    assert "locked" not in wave.git("worktree", "list")


def test_a_worktree_of_the_users_is_used_and_then_given_back(wave):
    add_stand_in(wave.sandbox, NO_BROKER)
    mine = wave.sandbox.home / "mine"
    wave.git("worktree", "add", "-q", mine, "-b", "feat/mine")
    wave.commit("later.txt")
    config = (wave.repo / ".git/config").read_text()
    wave.run("start", "--branches", "feat/mine", "--rebase")
    assert (mine / "later.txt").exists()
    assert "failed" in wave.refused("add", "feat/mine/deeper")
    assert list(wave.agents()) == ["feat/mine"]
    assert "orbit did not make" in wave.run("purge", "--force").stdout
    assert sorted(path.name for path in mine.iterdir()) == [".git", "later.txt"]
    assert (wave.repo / ".git/config").read_text() == config


def test_a_dialog_in_an_unknown_cli_is_never_answered(wave, monkeypatch):
    answer = wave.sandbox.home / "answer"
    script = f"stty -echo; echo 'Trust this folder?'; read -r line; echo $line > {answer}"
    pane = layout.new_session(
        "dialog", str(wave.repo), ["sh", "-c", script], tags={"phase": "agent"}
    )
    monkeypatch.setattr(typing_in, "ECHO_SECONDS", 0.5)
    eventually(lambda: "Trust" in keyboard.capture(pane))
    with pytest.raises(OrbitError, match="did not show"):
        typing_in.deliver(pane, "You are feat-a", 0)
    keyboard.press(pane, "!", "Enter")
    eventually(lambda: answer.exists() and answer.read_text() == "You are feat-a!\n")


def test_a_repository_cannot_lead_orbits_files_out_through_a_link(wave):
    outside = write(wave.sandbox.home / "outside/AGENTS.local.md", "mine").parent
    (wave.repo / ".git-paw").symlink_to(outside)
    assert "symbolic link" in wave.refused("start", "--branches", "feat/a", "--supervisor")
    assert "symbolic link" in wave.refused("init")
    assert [path.read_text() for path in outside.iterdir()] == ["mine"]


def test_specs_become_agents_and_uncommitted_ones_draw_a_warning(wave):
    add_stand_in(wave.sandbox, f'{NO_BROKER}[specs]\ntype = "markdown"')
    wave.commit("specs/login.md", "---\npaw_status: pending\n---\nLock out after 5 tries.\n")
    write(wave.repo / "specs/search.md", "---\npaw_status: pending\n---\nFind things.\n")
    assert "choose from login, search" in wave.refused("start", "--specs", "login,logout")
    assert "2 agents" in wave.run("start", "--from-all-specs", "--dry-run").stdout
    assert wave.run("start", "--specs", "login").stderr == ""
    assert "exists, without search" in wave.refused("start", "--specs", "search")
    assert "specs/search.md" in wave.run("add", "--from-spec", "search").stderr
    tree = Path(wave.agents()["spec/search"]["worktree_path"])
    assert "Find things." in (tree / ".git-paw/AGENTS.local.md").read_text()
    wave.heard(tree, "Your task and the rules are in .git-paw/AGENTS.local.md")

    assert "already has an agent" in wave.refused("add", "spec/login")
    wave.tmux("kill-pane", "-t", wave.agents()["spec/login"]["pane"])
    wave.run("add", "spec/login")
    assert [agent["running"] for agent in wave.agents().values()] == [True, True]
    assert [pane[0] for pane in geometry(wave)] == ["spec/login", "spec/search"]


def test_the_pickers_lead_to_the_grid_and_a_purge_can_be_typed_inside_it(wave):
    wave.git("branch", "feat/old")
    terminal = wave.sandbox.terminal(ORBIT, "wave", "start", cwd=wave.repo, size=(121, 40))
    for question, answer in (
        ("1  feat/old", "1, feat/new"),
        ("CLI for feat/old [stand-in]", ""),
        ("CLI for feat/new", ""),
        ("orchestrate the wave?", "n"),
    ):
        terminal.wait_for(question)
        terminal.type(answer)
        terminal.press("Enter")
    terminal.wait_for("0: dashboard", "1: feat/old", "2: feat/new")
    assert [pane[1:4:2] for pane in geometry(wave)] == [(0, 121), (0, 60), (61, 60)]

    pane = wave.agents()["feat/new"]["pane"]
    wave.tmux("send-keys", "-t", pane, "quit", "Enter")
    eventually(lambda: not wave.agents()["feat/new"]["running"])
    wave.tmux("send-keys", "-t", pane, "git paw purge", "Enter")
    terminal.wait_for("[y/N]")
    wave.tmux("send-keys", "-t", pane, "y", "Enter")
    eventually(lambda: wave.status() == {"session": None})
    assert [path.name for path in wave.repo.parent.iterdir()] == ["api"]
    assert wave.git("branch", "--format=%(refname:short)").split() == ["feat/old", "main"]


@pytest.mark.usefixtures("each_tmux")
def test_agents_share_the_lower_half_in_rows_of_five(wave):
    order = [layout.new_session("paw-api", str(wave.repo), size=(200, 61))]
    for count in range(1, 26):
        order.append(grid.add_pane(order[0], str(wave.repo)))
        grid.tile(order, order[0])
        if count in (1, 5, 7, 25):
            (_, *top), *agents = geometry(wave)
            rows = [agents[first : first + 5] for first in range(0, count, 5)]
            assert top == [0, 0, 200, 30]
            assert wave.tmux("list-panes", "-t", "paw-api", "-F", "#D").split() == order
            assert len({pane[2] for pane in agents}) == len(rows)
            for sizes in ([row[0][4] for row in rows], *([p[3] for p in row] for row in rows)):
                assert max(sizes) - min(sizes) <= 1
