"""The dashboard in a real terminal."""

import gc
import os
import re

import pytest
from textual._styles_cache import StylesCache

from lab.agents import start_agent
from lab.records import append, prompt, save, session
from lab.sandbox import ORBIT
from lab.waiting import eventually
from orbit.config.settings import Config
from orbit.config.upkeep import tend
from orbit.sessions.filters import Filter
from orbit.ui.keys import BINDINGS, Keymap
from orbit.ui.sessions import footer
from orbit.ui.sessions.app import Dashboard
from orbit.ui.sessions.feed import Feed

TITLES = ("Alpha", "Bravo", "Charlie", "Delta")


@pytest.fixture
def history(sandbox):
    return [
        session(sandbox.home, "Alpha", "/work/web", hours=1, tokens=10),
        session(sandbox.home, "Bravo", "/work/api", hours=2, tokens=30_000),
        session(sandbox.home, "Charlie", "/work/web", hours=3, tokens=2_000, gitBranch="fix/zoom"),
        session(sandbox.home, "Delta", "/work/old", hours=24 * 40),
    ]


def left_pane(terminal):
    return "\n".join(line.split("││")[0] for line in terminal.screen().splitlines() if "││" in line)


def expect(terminal, *titles, selected=None):
    def holds():
        pane = left_pane(terminal)
        order = tuple(re.findall("|".join(TITLES), pane))
        return order == titles and (not selected or re.search(f"▌ +{selected}", pane))

    eventually(holds, explain=terminal.screen)


def run_headless(pilot):
    feed = Feed(Config(), lambda: None)
    Dashboard(Config(), feed, [], Filter()).run(headless=True, auto_pilot=pilot)
    feed.stop()


def test_keys_sort_group_and_widen_the_list_and_the_choice_is_remembered(sandbox, history):
    orbit = sandbox.dashboard(size=(80, 24))
    expect(orbit, "Alpha", "Bravo", "Charlie", selected="Alpha")
    orbit.wait_for("3 of 4 sessions", "30.0k", "/work/web", "claude-sonnet-4-5", "That is done.")

    orbit.press("j", "Down", "k", "o")
    expect(orbit, "Bravo", "Charlie", "Alpha", selected="Bravo")
    orbit.press("a", "p")
    expect(orbit, "Bravo", "Charlie", "Alpha", "Delta", selected="Bravo")
    orbit.wait_for("/work/api 1", "/work/web 2")
    orbit.press("j")
    expect(orbit, "Bravo", "Charlie", "Alpha", "Delta", selected="Charlie")
    orbit.press("q")
    eventually(lambda: orbit.exit_code == 0, explain=orbit.screen)

    again = sandbox.dashboard()
    again.wait_for("by tokens · project groups")
    expect(again, "Bravo", "Charlie", "Alpha")
    sandbox.write_config('sort = "agent"')
    sandbox.dashboard().wait_for("by agent · project groups")


def test_the_filter_takes_keys_typed_ahead_and_esc_clears_it(sandbox, history):
    orbit = sandbox.dashboard()
    expect(orbit, "Alpha", "Bravo", "Charlie")
    orbit.type("/WEB zoom")
    expect(orbit, "Charlie", selected="Charlie")
    orbit.type("q\r")
    orbit.wait_for("Nothing matches.")
    orbit.press("Escape")
    expect(orbit, "Alpha", "Bravo", "Charlie")


def test_the_selection_follows_its_session_and_the_mouse_moves_it(sandbox, history):
    orbit = sandbox.dashboard(size=(80, 24))
    expect(orbit, "Alpha", "Bravo", "Charlie")
    orbit.type("\x1b[<0;10;5M\x1b[<0;10;5m")
    expect(orbit, "Alpha", "Bravo", "Charlie", selected="Bravo")

    append(history[2], prompt("more", "/work/web"))
    expect(orbit, "Charlie", "Alpha", "Bravo", selected="Bravo")
    orbit.type("\x1b[<64;10;5M")
    expect(orbit, "Charlie", "Alpha", "Bravo", selected="Alpha")

    history[3].unlink()
    orbit.press("r")
    orbit.wait_for("3 of 3 sessions")


def test_a_long_list_shows_where_it_is_and_a_new_view_starts_from_the_top(sandbox):
    for number in range(1, 21):
        session(sandbox.home, f"Task {number:02}", hours=number)
    sandbox.write_config('group = true\ngroup_by = "agent"\nrecent_days = 0\n')
    orbit = sandbox.dashboard(size=(80, 24))

    def has_thumb(line):
        return "".join(left_pane(orbit).splitlines()[line:][:1]).endswith("▕")

    orbit.wait_for("claude 20", "Task 01")
    eventually(lambda: has_thumb(0) and not has_thumb(-2), explain=orbit.screen)
    orbit.press("G")
    eventually(lambda: has_thumb(-2) and not has_thumb(0), explain=orbit.screen)

    orbit.press(*"k" * 15)
    eventually(lambda: re.search("▌ +Task 05", left_pane(orbit)), explain=orbit.screen)
    assert "Task 01" not in orbit.screen()
    orbit.press("p")
    orbit.wait_for("Task 01", "▌     Task 05")


def test_a_message_that_has_been_read_goes_at_the_next_key(sandbox, history, monkeypatch):
    async def press_keys(pilot):
        app = pilot.app
        for reading_seconds, sticky in ((3600, False), (0, True), (0, False)):
            monkeypatch.setattr(footer, "_READING_SECONDS", reading_seconds)
            app.say("an old error", "error", sticky)
            await pilot.press("j")
            stayed.append("an old error" in app.footer.draw(80, 2)[0].text)
        app.exit()

    stayed = []
    # Or the first run's note about the config file would replace the message.
    tend()
    monkeypatch.setitem(footer._SECONDS, "error", 3600)
    run_headless(press_keys)
    assert stayed == [True, True, False]


def test_with_no_sessions_it_says_where_it_looked_and_fits_any_size(sandbox):
    orbit = sandbox.dashboard(env={"CODEX_HOME": "/srv/codex"}, size=(120, 40))
    orbit.wait_for("No sessions yet", "~/.claude", "/srv/codex", "~/.copilot", "▄▄▄▄")
    eventually(lambda: orbit.press("W") or "No session is selected" in orbit.screen())
    orbit.resize(80, 24)
    orbit.wait_for("orbit  nothing is running", "│  ~/.local/share/opencode/opencode.db │")
    orbit.press("?")
    first = orbit.wait_for("KEYS", "more lines", "esc close")
    orbit.press("G")
    sheet = first + orbit.wait_for(BINDINGS["quit"].help, "not running")
    assert [each.help for each in BINDINGS.values() if each.help not in sheet] == []
    orbit.press("?")
    session(sandbox.home, "Alpha")
    orbit.resize(20, 5)
    orbit.wait_for("Alpha")
    orbit.resize(80, 24)
    expect(orbit, "Alpha")


def test_two_dashboards_one_tiny_and_in_the_c_locale_both_follow_a_change(sandbox, history):
    roomy = sandbox.dashboard(size=(80, 24))
    tiny = sandbox.terminal(ORBIT, size=(20, 5), env={"LC_ALL": "C", "LANG": "C"})
    tiny.wait_for("▌", "Alpha")
    session(sandbox.home, "Écho 日本", hours=0)
    for orbit in (roomy, tiny):
        orbit.wait_for("▌")
        eventually(lambda orbit=orbit: orbit.press("g") or "Écho 日本" in orbit.screen())
    tiny.press("?")
    tiny.wait_until_gone("Écho")
    tiny.press("?")
    tiny.wait_for("Écho")
    tiny.press("q")
    assert eventually(lambda: tiny.exit_code is not None and [tiny.exit_code]) == [0]


def test_a_closed_screen_is_freed(sandbox, history):
    async def open_and_close(pilot):
        for _ in range(5):
            await pilot.press("?")
            await pilot.press("escape")
        gc.collect()
        counts.append(sum(isinstance(each, StylesCache) for each in gc.get_objects()))
        pilot.app.exit() if len(counts) == 2 else await open_and_close(pilot)

    counts = []
    run_headless(open_and_close)
    assert counts[1] - counts[0] < 5


def test_a_deleted_current_directory_is_named_and_crashes_nothing(sandbox):
    in_gone = ("sh", "-c", 'mkdir gone; cd gone; rmdir ../gone; exec orbit "$@"', "sh")
    done = sandbox.run(*in_gone, "--list", "--dir", ".", check=False)
    assert (done.returncode, done.stderr.count("current directory is gone")) == (1, 1)

    orbit = sandbox.terminal(*in_gone)
    orbit.wait_for("No sessions yet")
    orbit.press("d")
    orbit.wait_for("headlessly")
    orbit.type("A task\r")
    orbit.wait_for("A task", "is gone")


def test_hostile_text_shows_as_text_and_a_bad_file_as_a_warning(sandbox):
    hostile = "\x1b]0;owned\x07[bold red]x[/]\x1b[2J"
    path = save(sandbox.home, prompt(hostile, cwd=f"/{hostile}", gitBranch=hostile))
    os.mkfifo(path.with_name("stuck.jsonl"))
    orbit = sandbox.dashboard(size=(200, 30))

    screen = orbit.wait_for("stuck.jsonl: Not a regular file", "last prompt")
    assert screen.count("␛]0;owned␇[bold red]x[/]␛[2J") == 6
    assert "owned" not in orbit.format("#{pane_title}")
    orbit.type("/[/]")
    orbit.wait_for("RECENT · /[/]")


def test_three_agents_in_their_own_terminals_show_who_is_blocked(lab):
    agents = {
        name: start_agent(lab, name, lab.project(name)) for name in ("claude", "codex", "copilot")
    }
    orbit = lab.dashboard()
    orbit.wait_for("◆ finished 3")

    for number, (name, agent) in enumerate(agents.items(), 1):
        agent.say(f"RUN: touch {name}; sleep 600")
        eventually(
            lambda name=name: re.search(
                rf"▲ .. ~/{name}.*\n.*touch {name}; sleep 600", left_pane(orbit)
            ),
            explain=orbit.screen,
        )
        agent.approve()
        orbit.wait_for(f"● working {number}")
        assert "▲" not in orbit.screen()


def test_a_key_given_to_one_action_leaves_the_other_and_mistakes_are_named():
    keymap = Keymap({"kill": ("q", "Ctrl+K"), "sotr": ("z",), "help": ("ctrl-h",)})

    assert [keymap.action_for(*key) for key in (("q", "q"), ("ctrl+k", "\x0b"), ("x", "x"))] == [
        "kill",
        "kill",
        None,
    ]
    assert (keymap.label("quit"), keymap.label("help")) == ("ctrl+c", "?")
    assert "did you mean sort?" in keymap.warnings[0]
    assert '"ctrl-h" is not a key' in keymap.warnings[1]


def test_no_two_actions_share_a_key():
    keys = [key for binding in BINDINGS.values() for key in binding.keys]
    assert len(keys) == len(set(keys))
