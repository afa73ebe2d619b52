"""The launch itself, with a recorder in the agent's place so that every argument can be checked."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from lab.waiting import eventually
from orbit.actions.shells import merge_paths
from orbit.actions.start import start
from orbit.config.settings import AgentCommand, Config
from orbit.errors import OrbitError
from orbit.records import launches
from orbit.tmux import handoff, keyboard, panes, server

AWKWARD = 'it\'s a "$HOME" [x] (y) \\ * !! `id` #{z} é;'
RECORDER = """
import json, os, signal, sys
with open(os.environ["HOME"] + "/starts", "a") as log:
    print(json.dumps({"args": sys.argv[1:], "cwd": os.getcwd(), "env": dict(os.environ)}), file=log)
assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])
print("recorded", flush=True)
for line in sys.stdin:
    if line == "stop\\n":
        os.kill(0, signal.SIGTSTP)
    elif line == "quit\\n":
        sys.exit(3)
    print("heard", line.strip(), flush=True)
"""
RC_FILES = {"bash": ".bash_profile", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}


@pytest.fixture
def recorder(sandbox):
    path = sandbox.home / "bin/recorder"
    path.parent.mkdir()
    path.write_text(f"#!{sys.executable}\n{RECORDER}")
    path.chmod(0o755)
    return path


def use_shell(sandbox, shell, rc):
    os.environ["SHELL"] = shutil.which(shell)
    path = sandbox.home / RC_FILES[shell]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(rc)
    # Or fish would first build completions from every manual page.
    (sandbox.home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)


def shows(pane, text):
    eventually(lambda: text in keyboard.capture(pane), explain=lambda: keyboard.capture(pane))


def starts(sandbox):
    return [json.loads(line) for line in (sandbox.home / "starts").read_text().splitlines()]


def say(pane, line):
    keyboard.paste(pane, line)
    keyboard.press(pane, "Enter")


@pytest.mark.parametrize("shell", RC_FILES)
def test_an_alias_starts_once_in_the_right_place_whatever_the_rc_file_does(
    sandbox, recorder, shell
):
    os.environ |= {"REMOVED": "old", "CHANGED": "old"}
    start(None, "/", Config(), command=["sleep", "600"])
    del os.environ["REMOVED"]
    os.environ |= {"CHANGED": AWKWARD, "ADDED": "a\nb", "CLAUDECODE": "1", "GIT_EDITOR": "true"}
    rc = f"""echo rc noise; cd /; export CHANGED=rc FROM_RC=1; export PATH="$HOME/bin:/usr/bin:/bin"
        {sys.executable} -c 'import termios, time; time.sleep(0.4); termios.tcflush(0, 0)'
        alias claude='recorder --from-alias'"""
    use_shell(sandbox, shell, rc)
    folder = sandbox.home / AWKWARD
    folder.mkdir()
    config = Config(agents={"claude": AgentCommand(args=("--configured",))})

    pane, session_id = start(
        "claude", str(folder), config, prompt=f"-{AWKWARD}\n\n", args=[AWKWARD, ""], env={"X": "y"}
    )

    shows(pane, "recorded")
    assert keyboard.capture(pane, history=100).split() == ["recorded"]
    (seen,) = starts(sandbox)
    assert seen["cwd"] == str(folder)
    assert seen["args"][:4] == ["--from-alias", "--configured", AWKWARD, ""]
    assert seen["args"][-4:] == ["--session-id", session_id, "--", f"-{AWKWARD}\n\n"]
    wanted = {"CHANGED": AWKWARD, "ADDED": "a\nb", "FROM_RC": "1", "X": "y", "TMUX_PANE": pane}
    assert wanted.items() <= seen["env"].items()
    assert not {"REMOVED", "CLAUDECODE", "GIT_EDITOR"} & seen["env"].keys()
    assert os.environ["PATH"] in seen["env"]["PATH"]
    assert not list(sandbox.root.glob("tmux-*/orbit.handoff.*"))

    say(pane, "stop")
    shows(pane, "heard stop")
    say(pane, "quit")
    eventually(lambda: panes.find_pane(pane).tags["phase"] == "exit 3")
    assert launches.has_ended(panes.find_pane(pane).tags["launch"])
    eventually(
        lambda: say(pane, "echo a'lit'tle shell") or "alittle" in keyboard.capture(pane),
        interval=0.5,
    )
    assert len(starts(sandbox)) == 1


@pytest.mark.parametrize("rc", ["exec fish", "zsh -f", "exit", "set -e; false", "exec </dev/null"])
def test_the_agent_starts_once_when_the_rc_file_leaves_the_shell(sandbox, recorder, rc):
    use_shell(sandbox, "bash", rc)

    pane, _ = start(None, "~", Config(), command=[str(recorder)], prompt=AWKWARD)

    shows(pane, "recorded")
    say(pane, "first")
    shows(pane, "heard first")
    assert keyboard.capture(pane).count("heard") == 1
    say(pane, "quit")
    # A shell whose rc file ends it takes the pane with it.
    eventually(lambda: all(each.tags["phase"].startswith("exit") for each in panes.list_panes()))
    assert [seen["args"] for seen in starts(sandbox)] == [[AWKWARD]]


def test_what_an_agent_waits_for_imports_nothing_slow():
    call = handoff.python_call("orbit.actions.boot", "__dir__")
    done = subprocess.run([call[0], "-Ximporttime", *call[1:]], capture_output=True, text=True)

    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "orbit.actions.claim" in imported
    assert not imported & {"json", "re", "subprocess", "typing"}


def test_folders_that_an_rc_file_puts_first_stay_first():
    assert merge_paths("/venv:/usr/bin", "/shims:/usr/bin:/games") == "/shims:/venv:/usr/bin:/games"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"cwd": "~/nowhere"}, "~/nowhere does not exist"),
        ({"cwd": "~/.profile"}, "is not a directory"),
        ({"agent": "clod"}, "unknown agent 'clod'"),
        ({"prompt": "x" * 200_000}, "limited to 120 kB"),
        ({"prompt": "a\0b"}, "NUL"),
        ({"pane": "%9"}, "tmux"),
    ],
)
def test_bad_input_starts_nothing_and_leaves_nothing(sandbox, options, complaint):
    with pytest.raises(OrbitError, match=complaint):
        start(**{"agent": "claude", "cwd": "~", "config": Config()} | options)

    assert not server.may_be_running()
    assert launches.load_all() == []
    assert not list(sandbox.root.glob("tmux-*/orbit.handoff.*"))
