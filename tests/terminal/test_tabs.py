"""The routes that run on Linux, from the dashboard, against the real programs."""

import pytest

from lab import kitty
from lab.sandbox import ORBIT
from lab.tmuxes import each_tmux  # noqa: F401
from lab.waiting import eventually
from orbit.tmux import panes

AT_ITS_PROMPT = "? for shortcuts"


def start_session(lab):
    lab.orbit("new", "claude", "--detach", "--dir", lab.project("work/#(touch ran)"))


def viewers():
    return len(panes.list_panes()[0].clients)


def test_in_the_users_tmux_a_session_gets_one_window_until_it_is_detached(each_tmux, lab):  # noqa: F811
    start_session(lab)
    own = ("tmux", "-u", "-L", "own")
    terminal = lab.terminal(*own, "new-session", "env", ORBIT)
    terminal.wait_for("SESSIONS", "finished")

    def windows():
        return lab.run(*own, "list-windows", "-F", "#{window_active}").stdout.split()

    terminal.press("Enter")
    eventually(viewers)
    terminal.wait_until_gone("SESSIONS")
    assert windows() == ["0", "1"]

    lab.run(*own, "last-window")
    terminal.wait_for("SESSIONS")
    terminal.press("t")
    eventually(lambda: windows() == ["0", "1"], explain=windows)
    assert viewers() == 1

    terminal.wait_for(AT_ITS_PROMPT)
    terminal.press("C-o", "d")
    terminal.wait_for("SESSIONS")
    assert (windows(), viewers()) == (["1"], 0)
    assert not list(lab.home.rglob("ran"))


def test_a_tab_that_cannot_open_becomes_an_attach_in_place_with_the_reason(lab):
    start_session(lab)
    dashboard = lab.dashboard()
    dashboard.wait_for("finished")

    dashboard.press("t")

    eventually(viewers)
    dashboard.wait_until_gone("SESSIONS")
    dashboard.wait_for(AT_ITS_PROMPT)
    dashboard.press("C-o", "d")
    dashboard.wait_for("SESSIONS", "cannot open a tab or window in")


@pytest.mark.skipif(not kitty.is_available(), reason="needs kitty and Xvfb")
def test_kitty_opens_a_tab_finds_it_again_and_opens_windows(lab):
    start_session(lab)
    kitty.start_screen(lab)
    terminal = kitty.Kitty(lab, ORBIT)
    terminal.wait_for("finished")

    terminal.type(r"\r")
    terminal.wait_for("opened in kitty")
    terminal.wait_for(AT_ITS_PROMPT, window=2)
    terminal.control("focus-window", "--match", "id:1")
    terminal.type("w")
    terminal.wait_for("switched to it in kitty")
    [[_, shown]] = [each["tabs"] for each in terminal.os_windows()]
    assert "touch ran) · Claude Code" in shown["title"]
    assert shown["is_focused"]

    terminal.control("close-window", "--match", "id:2")
    eventually(lambda: not viewers())
    terminal.type("w")
    eventually(viewers)
    assert len(terminal.os_windows()) == 2

    # With no control socket, a window is a kitty of its own.
    plain = lab.dashboard(env={"KITTY_WINDOW_ID": "1"})
    plain.wait_for("finished")
    plain.press("t")
    plain.wait_for("opened a window", "listen_on")
    assert viewers() == 2
