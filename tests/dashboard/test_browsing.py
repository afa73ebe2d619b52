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
from orbit.sessions.filters import Filter
from orbit.ui.keys import BINDINGS, Keymap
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


def test_with_no_sessions_it_says_where_it_looked_and_fits_any_size(sandbox):
    orbit = sandbox.dashboard(env={"CODEX_HOME": "/srv/codex"}, size=(120, 40))
    orbit.wait_for("No sessions yet", "~/.claude", "/srv/codex", "~/.copilot", "▄▄▄▄")
    orbit.press("?")
    orbit.wait_for("KEYS", *(BINDINGS[action].help for action in ("sort", "filter", "quit")))
    orbit.press("?")
    session(sandbox.home, "Alpha")
    orbit.resize(20, 5)
    orbit.wait_until_gone("▄▄▄▄")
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

    counts, config = [], Config()
    feed = Feed(config, lambda: None)
    Dashboard(config, feed, [], Filter()).run(headless=True, auto_pilot=open_and_close)
    feed.stop()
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
