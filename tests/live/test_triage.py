"""A user's steps in the dashboard, with the real CLIs in its pane."""

import shutil

import psutil

from lab import records, standin
from lab.agents import MANNERS, RunningAgent
from lab.panes import pane_terminal, row_when
from lab.waiting import eventually
from orbit.tmux import panes

SIZE = (160, 44)


def test_three_blocked_agents_are_answered_in_turn_without_leaving_the_dashboard(lab):
    projects = {name: lab.project(f"work/{name}") for name in ("codex", "copilot", "claude")}
    sessions = {}
    for name, project in projects.items():
        started = lab.orbit("new", name, "--prompt=RUN: touch done", "--detach", cwd=project)
        sessions[name] = started.stdout.strip()
        row_when(lab, sessions[name], state="needs attention")
    dashboard = lab.dashboard(size=SIZE)

    for name, project in projects.items():
        dashboard.press("b")
        dashboard.wait_for(f"LIVE · WORK/{name.upper()}", MANNERS[name].asks_permission, "tab back")

        def approved(name=name, project=project):
            if MANNERS[name].asks_permission in dashboard.screen():
                dashboard.press(MANNERS[name].approve)
            return (project / "done").exists()

        eventually(approved, explain=dashboard.screen, interval=0.7)
        row_when(lab, sessions[name], state="finished")
        # Shift+Enter makes a new line and submits nothing; Enter submits.
        dashboard.type("first")
        dashboard.wait_for("first")
        dashboard.type("\x1b[13;2usecond")
        dashboard.wait_for("second")
        eventually(
            lambda name=name: (
                dashboard.press("Enter")
                or lab.row(sessions[name])["last_prompt"] == "first\nsecond"
            ),
            explain=dashboard.screen,
            interval=0.5,
        )
        row_when(lab, sessions[name], state="finished", unread=None)
        dashboard.press("Tab")

    dashboard.wait_for("finished 3")
    dashboard.press("b")
    dashboard.wait_for("Nothing is waiting")


def test_a_session_is_composed_in_a_fresh_worktree_stopped_and_resumed(lab):
    repo = lab.project()
    lab.project("work/api-slow-600").rename(lab.home / "trusted-by-name")
    with (lab.home / ".profile").open("a") as profile:
        profile.write("echo rc noise; until [ -e ~/go ]; do sleep 0.05; done\n")
    dashboard = lab.dashboard(size=SIZE)

    dashboard.type("N@claude SLOW: 600\t\x15~/nowhere\r")
    dashboard.wait_for("~/nowhere does not exist", "SLOW: 600")
    dashboard.type(f"\x15{repo}\t\t \r")
    assert "rc noise" not in dashboard.wait_for("Preparing Claude Code", "preparing")
    dashboard.type("typed ahead")
    (lab.home / "go").touch()
    dashboard.wait_for("LIVE · WORK/API-SLOW-600", "❯ SLOW: 600", "typed ahead", "tab back")
    (row,) = lab.rows()
    assert row_when(lab, row["id"], state="working", branch="orbit/slow-600")
    assert "SLOW" not in " ".join(psutil.Process(row["pid"]).cmdline())
    assert list((lab.home / ".local/state/orbit/drafts").iterdir()) == []

    dashboard.press("C-g", "x")
    dashboard.wait_for("STOP IT?", "is working")
    dashboard.press("n")
    dashboard.wait_until_gone("STOP IT?")
    assert lab.row(row["id"])["state"] == "working"
    dashboard.press("x")
    dashboard.wait_for("STOP IT?")
    dashboard.press("y")
    dashboard.wait_for("Stopped", "not running")

    shutil.rmtree(row["cwd"])
    dashboard.press("Tab")
    dashboard.wait_for("DIRECTORY GONE", "rebuild the worktree from its branch, orbit/slow-600")
    dashboard.press("r")
    dashboard.wait_for("❯ SLOW: 600", "tab back")
    assert row_when(lab, row["id"], state="finished")["where"] == "orbit"

    dashboard.press("Tab", "n")
    dashboard.wait_for("2 of 2 sessions", "New session", "tab back")
    assert {each["cwd"] for each in lab.rows()} == {row["cwd"]}


def test_a_composed_prompt_waits_for_folder_trust_and_outlives_the_dashboard(lab):
    dashboard = lab.dashboard(size=SIZE, cwd=lab.project(trusted=False))
    dashboard.type("N@codex SAY: let in\r")
    dashboard.wait_for("rust th", "tab back")
    dashboard.close()
    terminal = pane_terminal(lab, panes.list_panes()[0].id)

    eventually(lambda: "rust th" not in terminal.screen() or terminal.press("Enter"), interval=0.7)

    terminal.wait_for("• let in")
    assert [row["last_prompt"] for row in lab.rows()] == ["SAY: let in"]


def test_a_session_in_another_terminal_is_named_and_then_taken_over(lab):
    terminal = lab.terminal("sh", "-c", "codex --no-daemon; echo gone; cat", cwd=lab.project())
    terminal.wait_for(MANNERS["codex"].ready)
    outside = RunningAgent(MANNERS["codex"], terminal)
    outside.say("SAY: walrus")
    (row,) = eventually(lambda: [row for row in lab.rows() if row.get("unread")])
    dashboard = lab.dashboard(size=SIZE)
    dashboard.wait_for("walrus")

    # What was being typed for the agent does not answer the question: `t` would take it over.
    dashboard.type("\tthe tests")
    dashboard.wait_for("already running elsewhere")
    dashboard.press("Escape")
    dashboard.wait_until_gone("already running elsewhere")
    dashboard.press("Tab")
    dashboard.wait_for("ALREADY RUNNING", outside.terminal.format("#{pane_tty}"), "take it over")
    assert panes.list_panes() == []
    dashboard.press("t")

    dashboard.wait_for("• walrus", "tab back")
    row_when(lab, row["id"], where="orbit", unread=None)
    # Codex dies of the signal with the mouse and the other screen on.
    terminal.wait_for("gone")
    assert terminal.format("#{alternate_on} #{mouse_any_flag} #{cursor_flag}") == "0 0 1"


def test_enter_goes_to_a_session_that_runs_in_the_users_own_tmux(sandbox):
    own = ("tmux", "-L", "own", "-f", "/dev/null")
    agent = ("python", standin.__file__, "--session-id", "elsewhere")
    terminal = sandbox.terminal(*own, "new-session", *agent, size=SIZE)
    terminal.wait_for("stand-in elsewhere")
    sandbox.run(*own, "new-window", "orbit")
    terminal.wait_for("SESSIONS", "New session")

    terminal.press("Enter")

    terminal.wait_for("stand-in elsewhere")
    assert panes.list_panes() == []


def test_a_session_whose_directory_is_gone_can_be_resumed_in_another(lab):
    records.session(lab.home, "Mend the queue", cwd=lab.home / "gone")
    records.session(lab.home, "Older work", cwd=lab.project(), hours=5)
    dashboard = lab.dashboard(size=SIZE)
    dashboard.wait_for("Older work")

    dashboard.press("g", "Tab")
    assert "rebuild" not in dashboard.wait_for("~/gone no longer exists")
    dashboard.press("d", "Down", "Enter")

    dashboard.wait_for("LIVE · WORK/API", "tab back")
    assert [(r["title"], r["cwd"]) for r in lab.rows() if r["running"]] == [
        ("Mend the queue", str(lab.project()))
    ]


def test_with_nothing_blocked_the_jump_goes_to_what_has_not_been_read(sandbox):
    sandbox.write_config(standin.config())
    older, newer = (records.session(sandbox.home, title, sandbox.home) for title in ("A", "B"))
    for path in (older, newer):
        sandbox.orbit("resume", path.stem, "--detach")
    records.session(sandbox.home, "Dormant")
    dashboard = sandbox.dashboard(size=SIZE)
    assert "new finished" not in dashboard.wait_for("finished 2", "Dormant")
    # A row that is selected when a key is pressed counts as looked at.
    dashboard.press("G")
    dashboard.wait_for("not running")

    for path in (older, newer):
        turn = records.prompt("More", sandbox.home), records.reply("Done.", cwd=sandbox.home)
        records.append(path, *turn)
    eventually(lambda: dashboard.screen().count("new finished") == 2, explain=dashboard.screen)

    dashboard.press("b")
    dashboard.wait_for(older.stem, "tab back")
    row_when(sandbox, older.stem, unread=None)
    assert sandbox.row(newer.stem)["unread"]


def test_the_jump_reaches_a_blocked_session_that_is_hidden(sandbox):
    sandbox.write_config(standin.config("--status", "waiting"))
    session = records.session(sandbox.home, "Hidden", sandbox.home).stem
    sandbox.orbit("resume", session, "--detach")
    sandbox.orbit("hide", session)
    dashboard = sandbox.dashboard(size=SIZE)
    dashboard.wait_for("needs attention")

    dashboard.press("b")

    dashboard.wait_for(session, "tab back")
