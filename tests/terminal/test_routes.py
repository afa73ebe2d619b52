"""Routes whose programs cannot run here, against stand-ins that record how they are called."""

import json
import os
import shlex
import sys

import pytest

from lab.waiting import eventually
from orbit.actions import place as placing
from orbit.actions.place import Placed, place
from orbit.config.settings import Config
from orbit.terminal.routes.contract import Request, shell_line
from orbit.tmux import clients, layout, panes, server

TITLE = 'api · say "hi" & (do shell script "x") #(touch ran)'

RECORDER = """#!{python}
import json, sys
with open({log!r}, "a") as log:
    print(json.dumps(sys.argv[1:]), file=log)
for word, (code, answer) in json.load(open({answers!r})).items():
    if word in " ".join(sys.argv[1:]):
        print(answer, file=sys.stderr if code else sys.stdout)
        sys.exit(code)
"""


class Recorder:
    def __init__(self, sandbox, name):
        folder = sandbox.root / "recorders"
        folder.mkdir(exist_ok=True)
        self._log, self._answers = folder / f"{name}.log", folder / f"{name}.json"
        self._log.touch()
        self.answer({})
        script = RECORDER.format(
            python=sys.executable, log=str(self._log), answers=str(self._answers)
        )
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
        os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"

    def answer(self, by_word):
        self._answers.write_text(json.dumps(by_word))

    def take(self):
        calls = [json.loads(line) for line in self._log.read_text().splitlines()]
        self._log.write_text("")
        return calls


@pytest.fixture
def pane(sandbox, monkeypatch):
    monkeypatch.setattr(placing, "ARRIVAL_BY_SHELL", 0)
    monkeypatch.setattr(placing, "ARRIVAL", 0)
    created = layout.new_session("work", str(sandbox.home), ["sh", "-c", "echo inside; sleep 999"])
    server.run(*panes.caption_command(created, TITLE))
    return created


def attach_words(pane):
    return ["env", "-u", "TMUX", *clients.attach_argv(pane)]


def run_as_a_tab(sandbox, *command):
    tab = sandbox.terminal(*command)
    tab.wait_for("inside")
    return tab


def use_ghostty(sandbox, scriptable):
    resources = sandbox.home / "Ghostty.app/Contents/Resources"
    resources.mkdir(parents=True)
    if scriptable:
        (resources / "Ghostty.sdef").touch()
    os.environ.update(TERM_PROGRAM="ghostty", GHOSTTY_RESOURCES_DIR=f"{resources}/ghostty")
    return Recorder(sandbox, "osascript")


def test_ghostty_opens_a_tab_then_finds_it_and_opens_another_once_it_is_lost(sandbox, pane):
    osascript = use_ghostty(sandbox, scriptable=True)
    osascript.answer({"new tab": [0, "tab-7"], "select tab": [0, "found"]})

    assert place(pane, "smart", Config()) == Placed(True, "opened in Ghostty")
    [[_, script, _, line, placement]] = osascript.take()
    assert "new tab in front window with configuration" in script
    assert placement == "tab"
    run_as_a_tab(sandbox, "bash", "-c", line)

    assert place(pane, "window", Config()) == Placed(True, "switched to it in Ghostty")
    [[_, script, _, *arguments]] = osascript.take()
    assert arguments == ["tab-7", TITLE]
    assert "do shell script" not in script

    osascript.answer({})
    assert place(pane, "window", Config()).note == "opened in Ghostty"
    assert osascript.take()[-1][-1] == "window"


@pytest.mark.parametrize("scriptable", [False, True], ids=["older", "scripting turned off"])
def test_ghostty_without_its_dictionary_is_sent_keys(sandbox, pane, scriptable):
    osascript = use_ghostty(sandbox, scriptable)
    osascript.answer({"surface": [1, "-1743"], "select tab": [1, "-1743"], "AXRaise": [0, "found"]})

    assert place(pane, "tab", Config(tab_delay=0.25)).elsewhere

    *_, (_, script, _, line, key, delay) = calls = osascript.take()
    assert len(calls) == 1 + scriptable
    assert "System Events" in script
    assert (shlex.split(line), key, delay) == (attach_words(pane), "t", "250")
    run_as_a_tab(sandbox, "bash", "-c", line)
    assert place(pane, "tab", Config()).note == "switched to it in Ghostty"
    assert osascript.take()[-1][3:] == [TITLE]


def test_a_refused_script_falls_back_and_says_why(sandbox, pane):
    use_ghostty(sandbox, scriptable=False).answer({"": [1, "not allowed to send keystrokes"]})

    elsewhere, note = place(pane, "smart", Config())

    assert not elsewhere
    assert "not allowed to send keystrokes" in note
    assert "Accessibility" in note


def test_iterm2_types_the_command_and_finds_the_tab_by_its_terminal_device(sandbox, pane):
    os.environ["TERM_PROGRAM"] = "iTerm.app"
    osascript = Recorder(sandbox, "osascript")
    osascript.answer({"tty of": [0, "found"]})

    assert place(pane, "smart", Config()).note == "opened in iTerm2"
    [[_, script, _, line, _]] = osascript.take()
    assert "create tab with default profile" in script
    tab = run_as_a_tab(sandbox, "zsh", "-c", line)

    assert place(pane, "tab", Config()).note == "switched to it in iTerm2"
    assert osascript.take()[0][3:] == [tab.format("#{pane_tty}")]


def test_wezterm_falls_back_if_its_tab_never_attaches_and_activates_one_that_has(sandbox, pane):
    os.environ["TERM_PROGRAM"] = "WezTerm"
    wezterm = Recorder(sandbox, "wezterm")

    elsewhere, note = place(pane, "window", Config())

    assert not elsewhere
    assert note.endswith("the new tab never attached")
    assert wezterm.take() == [["cli", "spawn", "--new-window", "--", *attach_words(pane)]]
    tty = run_as_a_tab(sandbox, *attach_words(pane)).format("#{pane_tty}")
    listing = [{"pane_id": 0, "tty_name": None}, {"pane_id": 4, "tty_name": tty}]
    wezterm.answer({"list": [0, json.dumps(listing)]})
    assert place(pane, "smart", Config()).note == "switched to it in WezTerm"
    assert wezterm.take()[-1] == ["cli", "activate-pane", "--pane-id", "4"]


@pytest.mark.skipif(sys.platform != "linux", reason="on macOS, Ghostty is scripted")
def test_ghostty_on_linux_is_started_for_a_window_but_not_for_enter(sandbox, pane):
    ghostty = Recorder(sandbox, "ghostty")

    assert place(pane, "smart", Config()) == Placed(False, "")
    assert ghostty.take() == []

    assert not place(pane, "window", Config()).elsewhere
    assert eventually(ghostty.take) == [["-e", *attach_words(pane)]]


def test_over_ssh_enter_attaches_in_place_and_asking_for_a_tab_says_why(sandbox, pane):
    os.environ.update(LC_TERMINAL="iTerm2", SSH_TTY="/dev/pts/1")
    osascript = Recorder(sandbox, "osascript")

    assert place(pane, "smart", Config()) == Placed(False, "")
    assert "over ssh" in place(pane, "tab", Config()).note
    assert osascript.take() == []


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_typed_command_means_the_same_in_every_shell(sandbox, shell):
    words = ["a b", "it's", "$HOME", "[x]*", "back\\\\slash\\", "\\'", "%3", "é"]
    line = shell_line(Request(("printf", "%s\n", *words), "", window=False))

    assert sandbox.run(shell, "-c", line).stdout.splitlines() == words
