"""The live pane's bytes, with a stand-in that logs what it gets."""

import os
import signal
from base64 import b64encode

import pytest

from lab import standin
from lab.panes import pane_terminal
from lab.sandbox import ORBIT
from lab.tmuxes import each_tmux  # noqa: F401
from lab.waiting import eventually
from orbit import processes
from orbit.tmux import clients, layout, panes, server

SIZE = (150, 40)


class Standin:
    def __init__(self, sandbox, *options):
        self.id = sandbox.orbit(
            "new", "claude", "--detach", "--", "--bare", *options
        ).stdout.strip()
        self.pane = sandbox.row(self.id)["pane"]
        self.terminal = pane_terminal(sandbox, self.pane)
        self._log = sandbox.home / f"{self.id}.keys"
        self._checked = 0

    def received(self):
        return self._log.read_bytes()[self._checked :]

    def size(self):
        return tuple(map(int, self.terminal.format("#{pane_width} #{pane_height}").split()))

    def print(self, text):
        with open(self.terminal.format("#{pane_tty}"), "w") as screen:
            screen.write(text)

    def expect(self, wanted):
        eventually(
            lambda: len(self.received()) >= len(wanted), explain=lambda: self.received()[:999]
        )
        assert self.received() == wanted
        self._checked += len(wanted)


@pytest.fixture(autouse=True)
def configured(sandbox):
    sandbox.write_config(standin.config())


def drive(sandbox, agent, **options):
    dashboard = sandbox.dashboard(**{"size": SIZE} | options)
    dashboard.wait_for(f"stand-in {agent.id}"[:30])
    dashboard.press("Tab")
    dashboard.wait_for("send next key")
    return dashboard


@pytest.mark.usefixtures("each_tmux")
def test_keys_and_pastes_arrive_as_they_would_in_a_plain_terminal(sandbox):
    agent = Standin(sandbox, "--modes", "1,2004")
    dashboard = drive(sandbox, agent)
    assert "\x1b[31mred" in dashboard.screen(colour=True)

    unchanged = "qx\r\x1b[Z\x1b\r\x1bb\x1b\x7f\x1b\x01\x03\x10\x1a\x00"
    unchanged += "\x1b[1;5D\x1b[3~é日本語👍🏽;\x1b[13;2u"
    dashboard.type(unchanged)
    agent.expect(unchanged.encode())
    dashboard.type("\x1b")
    agent.expect(b"\x1b")
    # The kitty protocol's Ctrl+C, xterm's Shift+Enter, and an arrow in the program's own mode.
    dashboard.type("\x1b[99;5u\x1b[27;2;13~\x1b[A")
    agent.expect(b"\x03\x1b[13;2u\x1bOA")
    # Each key that orbit takes, after the key that passes it on.
    dashboard.type("\x0f\t\x0f\x06\x0f\x05\x0f\x07\x0f\x0f")
    agent.expect(b"\t\x06\x05\x07\x0f")
    burst = "a '\"$~#{x}; é" * 40
    dashboard.type(burst)
    agent.expect(burst.encode())

    text = "línea \x1b[A\t\r\n\n" * 80_000
    dashboard.type("<")
    dashboard.paste(text)
    dashboard.type(">")
    agent.expect(f"<\x1b[200~{text}\x1b[201~>".encode())

    def cursor_follows_the_text():
        x, y, is_shown = map(
            int, dashboard.format("#{cursor_x} #{cursor_y} #{cursor_flag}").split()
        )
        line = dashboard.screen().split("\n")[y]
        return is_shown and "got " in line and x == len(line.rstrip("│ ")) + 1

    eventually(cursor_follows_the_text, explain=dashboard.screen)

    dashboard.tmux("set-option", "-s", "set-clipboard", "on")
    agent.print(f"\x1b]52;c;{b64encode('copié'.encode()).decode()}\a")
    eventually(lambda: "copié" in dashboard.tmux("list-buffers"))
    dashboard.press("C-g")
    eventually(lambda: dashboard.format("#{cursor_flag}") == "0")


def test_the_wheel_goes_to_the_program_or_its_history_and_only_with_the_focus(sandbox):
    wheel_up = "\x1b[<64;100;20M"
    plain = Standin(sandbox)
    dashboard = drive(sandbox, plain)
    dashboard.type(wheel_up * 40)
    dashboard.wait_for("line 0 ", "scrolled back")
    dashboard.type("k")
    plain.expect(b"k")
    dashboard.wait_until_gone("scrolled back")

    mouse = Standin(sandbox, "--modes", "1049,1000,1006")
    dashboard.press("Tab", "g")
    eventually(lambda: dashboard.press("g") or mouse.id in dashboard.screen())
    dashboard.type(f"{wheel_up}\t")
    dashboard.wait_for("send next key")
    left = dashboard.screen().split("\n")[19].index("││") + 2
    dashboard.type(wheel_up)
    eventually(mouse.received)
    assert mouse.received().startswith(f"\x1b[<64;{100 - left};".encode())
    assert mouse.received().count(b"M") == 1


def test_keys_reach_only_the_focused_session_even_when_it_dies(sandbox):
    sandbox.write_config(f'{standin.config()}[keys]\nfocus = "f2"\n')
    other, focused = Standin(sandbox), Standin(sandbox)
    dashboard = sandbox.dashboard(size=SIZE)
    dashboard.wait_for(focused.id)

    # All in one write, so nothing waits for the screen to catch up.
    dashboard.type("\x1bOQone\t\x1bOQj\x1bOQtwo\x07k\x1bOQ3")
    focused.expect(b"one\t3")
    other.expect(b"two")

    focused.terminal.close()
    dashboard.wait_for("pane has closed")
    dashboard.type("xq\r")
    dashboard.press("Escape")
    dashboard.wait_for(other.id)
    dashboard.press("F2", "!")
    other.expect(b"!")


@pytest.mark.usefixtures("each_tmux")
def test_attaching_gives_the_whole_terminal_which_a_preview_then_leaves_alone(sandbox):
    agent = Standin(sandbox)
    size = agent.size
    dashboard = drive(sandbox, agent)
    eventually(lambda: size()[0] < 80)
    fitted = size()
    dashboard.press("C-e")
    eventually(lambda: size()[0] > fitted[0])
    assert "SESSIONS" in dashboard.screen()
    dashboard.press("C-e", "C-f")
    eventually(lambda: size()[0] == SIZE[0])
    assert "SESSIONS" not in dashboard.screen()
    dashboard.press("C-g")
    eventually(lambda: size() == fitted)

    dashboard.press("i")
    eventually(lambda: size() == SIZE, explain=dashboard.screen)
    dashboard.type("\x1b[13;2u\r\x1b[Z\x02")
    agent.expect(b"\x1b[13;2u\r\x1b[Z\x02")
    eventually(lambda: dashboard.format("#{pane_title}") == "~ · Claude Code")
    dashboard.press("C-o", "d")
    dashboard.wait_for("SESSIONS", agent.id)

    attached = sandbox.terminal(*clients.attach_argv(agent.pane), size=(190, 50))
    eventually(lambda: size() == (190, 50))
    dashboard.press("Tab", "C-e", "!")
    agent.expect(b"!")
    dashboard.wait_for("got 13")
    assert size() == (190, 50)
    attached.close()
    eventually(lambda: size()[0] < SIZE[0])


def test_the_dashboard_outlives_a_stalled_and_then_a_dead_server(sandbox):
    agent = Standin(sandbox)
    dashboard = drive(sandbox, agent)
    pid = int(server.run("display", "-p", "#{pid}"))

    os.kill(pid, signal.SIGSTOP)
    dashboard.press("a", "C-e")
    dashboard.wait_for("tmux is not answering")
    dashboard.press("Tab", "?")
    dashboard.wait_for("show these keys")
    # Unable to see its pane, orbit must not take the session to run in some other terminal.
    assert "tmux did not answer" in sandbox.orbit("kill", agent.id, "--force", check=False).stderr
    os.kill(pid, signal.SIGCONT)
    agent.expect(b"a")
    dashboard.press("Escape")
    dashboard.wait_until_gone("show these keys")
    dashboard.wait_until_gone("tmux is not answering")

    os.kill(pid, signal.SIGKILL)
    dashboard.wait_until_gone(agent.id)
    again = Standin(sandbox)
    dashboard.wait_for(again.id)
    dashboard.press("Tab", "b")
    again.expect(b"b")


def test_inside_the_users_own_tmux_attaching_nests_and_leaves_that_server_alone(sandbox):
    agent = Standin(sandbox)
    own = ("tmux", "-L", "own", "-f", "/dev/null")
    terminal = sandbox.terminal(*own, "new-session", "orbit", size=SIZE)
    terminal.wait_for(agent.id)
    before = sandbox.run(*own, "show-options", "-g").stdout

    terminal.press("i")
    terminal.wait_until_gone("SESSIONS")
    eventually(lambda: panes.find_pane(agent.pane).clients)
    terminal.wait_for("C-o and then d to detach")
    terminal.press("h")
    # tmux takes keys that come all at once for a paste, which has no prefix in it.
    agent.expect(b"h")
    terminal.press("C-o", "d")
    terminal.wait_for("SESSIONS")

    assert sandbox.run(*own, "show-options", "-g").stdout == before
    assert len(sandbox.run(*own, "list-sessions").stdout.splitlines()) == 1
    terminal.press("q")
    eventually(lambda: terminal.exit_code == 0)
    assert processes.find(sandbox.row(agent.id)["pid"])


def test_without_tmux_the_dashboard_works_and_says_how_to_install_it(sandbox):
    dashboard = sandbox.terminal("env", "PATH=/nowhere", ORBIT, size=SIZE)
    dashboard.wait_for("SESSIONS")
    dashboard.wait_for("tmux is not installed")
    dashboard.press("N", "Enter")
    dashboard.wait_for("│ tmux is not installed; install it with")


@pytest.mark.usefixtures("each_tmux")
def test_a_pane_in_a_grid_fills_the_view_only_while_it_has_the_focus(sandbox):
    agent = Standin(sandbox)
    layout.new_split(agent.pane, "/", flags=["-h"])

    def sizes():
        return [(pane.width, pane.height) for pane in panes.list_panes()]

    before = sizes()
    dashboard = drive(sandbox, agent)
    eventually(lambda: sizes()[0][0] == SIZE[0] // 2 - 2, explain=sizes)
    dashboard.press("Tab")
    eventually(lambda: sizes() == before, explain=sizes)
    dashboard.press("Tab", "!")
    agent.expect(b"!")
    assert "pane has closed" not in dashboard.wait_for("got 1", "send next key")


def test_of_two_dashboards_the_one_that_is_typed_in_sizes_the_pane(sandbox):
    agent = Standin(sandbox)
    first = drive(sandbox, agent)
    eventually(lambda: agent.size()[0] == SIZE[0] // 2 - 2)
    second = sandbox.dashboard(size=(130, 40))

    first.press("a")
    second.wait_for("got 1")
    second.press("Tab", "b")
    eventually(lambda: agent.size()[0] == 130 // 2 - 2, explain=agent.size)
    first.wait_for("got 2")
    # A preview leaves the size to whoever is typing, even when its own terminal changes.
    second.press("Tab")
    first.press("c")
    eventually(lambda: agent.size()[0] == SIZE[0] // 2 - 2, explain=agent.size)
    second.resize(140, 40)
    second.wait_for("─" * 68)
    first.press("d")
    second.wait_for("got 4")
    assert agent.size()[0] == SIZE[0] // 2 - 2
    agent.expect(b"abcd")

    first.close()
    eventually(lambda: agent.size()[0] == 140 // 2 - 2, explain=agent.size)


def test_a_small_terminal_gives_the_focused_pane_its_room_and_follows_the_cursor(sandbox):
    agent = Standin(sandbox)
    dashboard = sandbox.dashboard(size=(80, 24))
    agent.print("\x1b[H\x1b[2Jthe reply\x1b[30Hthe prompt")
    dashboard.wait_for("the reply", "the prompt")
    # Wider and back again is no choice at all.
    dashboard.press("C-e", "C-e", "Tab")
    eventually(lambda: agent.size()[0] == 58, explain=agent.size)

    dashboard.resize(20, 5)
    eventually(lambda: agent.size() == (36, 10), explain=agent.size)
    dashboard.press("a")
    dashboard.wait_for("got 1")
    dashboard.press("Tab", "N")
    dashboard.type("a prompt")
    dashboard.wait_for("a prompt")
    dashboard.press("Escape")
    dashboard.resize(*SIZE)
    dashboard.wait_for("SESSIONS", "in orbit", "got 1")


def test_orbit_new_attaches_in_the_terminal_that_asked_and_returns_on_detaching(sandbox):
    terminal = sandbox.terminal(ORBIT, "new", "claude", size=(100, 30))
    terminal.wait_for("stand-in")
    (pane,) = panes.list_panes()
    assert (pane.width, pane.height) == (100, 30)

    terminal.press("C-o", "d")

    eventually(lambda: terminal.exit_code == 0, explain=terminal.screen)
    assert [row["state"] for row in sandbox.rows()] == ["finished"]


def test_an_agent_that_exited_is_restarted_by_enter_and_its_shells_job_is_asked_about(sandbox):
    agent = Standin(sandbox)
    dashboard = sandbox.dashboard(size=SIZE)

    def exit_agent():
        os.kill(sandbox.row(agent.id)["pid"], signal.SIGTERM)
        dashboard.wait_for("○ shell")

    exit_agent()
    # The composer keeps the side's place while the row beside it changes.
    dashboard.press("N")
    dashboard.wait_for("first prompt")
    other = Standin(sandbox)
    assert "LIVE" not in dashboard.wait_for("2 of 2")
    sandbox.orbit("kill", other.id)
    dashboard.press("C-c")
    dashboard.wait_for("1 of 1", "LIVE")

    dashboard.press("Enter")
    eventually(lambda: panes.find_pane(agent.pane).clients)
    dashboard.press("C-o", "d")
    dashboard.wait_for("◆ finished · in orbit")
    (row,) = sandbox.rows()
    assert row["pane"] == agent.pane

    agent.id = row["id"]
    exit_agent()
    agent.terminal.type("sh -c 'echo run''ning; sleep 600'\r")
    agent.terminal.wait_for("running")
    dashboard.press("x")
    dashboard.wait_for("something is running in its")
    dashboard.press("y")
    dashboard.wait_for("Stopped")
    assert panes.list_panes() == []
