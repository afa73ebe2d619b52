"""However the dashboard ends, it does end, and the terminal is as it was."""

import os
import pty
import select
import signal
import subprocess
import termios

import pytest
from textual import events
from textual.widgets import Static

from lab import standin
from lab.sandbox import ORBIT
from lab.waiting import eventually
from orbit.tmux import panes
from orbit.ui.input.app import TerminalApp

MODES = [(b"[?1049h", b"[?1049l"), (b"[?25l", b"[?25h"), (b"[>4;2m", b"[>4;0m")]


class OnATerminal:
    """The dashboard on a pty that is not its controlling terminal, so no SIGHUP is ever sent."""

    def __init__(self, sandbox):
        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.slave, (30, 120))
        self.settings = termios.tcgetattr(self.slave)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        self.process = subprocess.Popen([ORBIT], env=sandbox.env, start_new_session=True, **streams)
        self.output = b""
        eventually(lambda: b"SESSIONS" in self.read())

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.output += os.read(self.master, 1 << 16)
        return self.output

    def assert_ends_tidily(self, code, modes=MODES):
        eventually(lambda: self.read() and self.process.poll() is not None)
        output = self.read()
        assert self.process.returncode == code
        assert termios.tcgetattr(self.slave) == self.settings
        for on, off in modes:
            assert output.rindex(off) > output.rindex(on)


def test_it_exits_when_its_terminal_goes(sandbox):
    dashboard = OnATerminal(sandbox)
    os.close(dashboard.master)
    assert dashboard.process.wait(60) == 128 + signal.SIGHUP


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_restores_the_terminal(sandbox, number):
    dashboard = OnATerminal(sandbox)
    dashboard.process.send_signal(number)
    dashboard.assert_ends_tidily(128 + number)


def test_a_signal_while_attached_detaches_first(sandbox):
    sandbox.write_config(standin.config())
    sandbox.orbit("new", "claude", "--detach")
    dashboard = OnATerminal(sandbox)
    eventually(lambda: b"stand-in" in dashboard.read())
    os.write(dashboard.master, b"i")
    eventually(lambda: dashboard.read() and panes.list_panes()[0].clients)

    dashboard.process.terminate()

    eventually(lambda: dashboard.read() and not panes.list_panes()[0].clients)
    # tmux discards output that this slow reader has not taken yet, so only its own is checked.
    dashboard.assert_ends_tidily(143, MODES[:2])


def test_sigusr1_dumps_the_stacks_and_changes_nothing_else(sandbox):
    dashboard = OnATerminal(sandbox)
    log = sandbox.home / ".local/state/orbit/stacks.log"

    dashboard.process.send_signal(signal.SIGUSR1)

    eventually(lambda: dashboard.read() and "-- end of orbit" in log.read_text())
    assert "run_dashboard" in log.read_text()
    assert "Stack for <Task" in log.read_text()
    os.write(dashboard.master, b"\xff\xfeq")
    dashboard.assert_ends_tidily(0)


def test_work_that_was_queued_when_it_was_told_to_go_is_dropped():
    class Leaving(TerminalApp):
        def on_ready(self):
            self.call_later(self.mount, Static())
            self.call_next(self.mount, Static())
            self.post_message(events.Key("x", "x"))
            self.exit(return_code=130)

        def key_x(self):
            self.mount(Static())

    app = Leaving()
    app.run(headless=True)

    assert app.return_code == 130
