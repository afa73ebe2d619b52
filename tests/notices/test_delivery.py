import json
import os
import re
import sys
import time

import pytest

from lab.agents import start_agent
from lab.recording import Recording
from lab.sandbox import ORBIT, REPOSITORY
from lab.tmuxes import each_tmux  # noqa: F401
from lab.waiting import eventually
from orbit.config.load import load_config
from orbit.config.settings import Config
from orbit.model import Session, Snapshot, State, Status
from orbit.notices.command import run as run_command
from orbit.notices.events import Event
from orbit.notices.notifier import Notifier

LOGGER = "import json, os, sys; print(json.dumps(dict(os.environ)), file=open(sys.argv[1], 'a'))"


def notices(recording):
    return re.findall(r"\x1b\]9;([^\a]*)\a", recording.text())


def log_notices(sandbox):
    log = sandbox.home / "notices.jsonl"
    log.touch()
    sandbox.write_config(f"notify_command = {json.dumps([sys.executable, '-c', LOGGER, str(log)])}")
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


def test_each_event_reaches_the_terminal_and_the_command_once(lab):
    logged = log_notices(lab)
    claude = start_agent(lab, "claude", lab.project())
    claude.say("RUN: touch early")
    claude.wait_for_permission_prompt()
    dashboard, quiet = Recording(lab, ORBIT), Recording(lab, ORBIT, "--no-notify")
    watcher = Recording(lab, ORBIT, "watch", "--notify")
    watcher.terminal.wait_for("needs attention")
    eventually(lambda: dashboard.terminal.format("#{pane_title}") == "▲ 1 · orbit")

    claude.approve()
    eventually(lambda: notices(dashboard) and logged())
    assert dashboard.terminal.wait_for("finished")
    eventually(lambda: dashboard.terminal.format("#{pane_title}") == "orbit")
    command = "touch \"$(touch ran)\" 'a b'"
    claude.say(f"RUN: {command}")
    eventually(lambda: min(map(len, (notices(dashboard), notices(watcher), logged()))) >= 2)

    finished, blocked = notices(dashboard)
    assert finished.startswith("Claude Code finished in work/api: ")
    assert blocked.startswith("Claude Code needs attention in work/api: ")
    assert [entry["ORBIT_EVENT"] for entry in logged()] == ["finished", "needs attention"]
    assert logged()[1]["ORBIT_WAITING_FOR"] == command
    assert not list(lab.home.rglob("ran"))
    assert notices(quiet) == []


def test_notices_skip_the_pane_in_use_and_go_on_while_it_is_attached(lab):
    # Both are trusted first: a running Claude would write over a change to its settings.
    mine, theirs = lab.project("work/mine"), lab.project("work/other")
    other = start_agent(lab, "claude", theirs)
    lab.orbit("new", "claude", "--detach", "--dir", mine)
    dashboard = Recording(lab, ORBIT, "--dir", mine)
    screen = dashboard.terminal
    screen.wait_for("work/mine", "finished")

    def converse(word):
        screen.wait_for("? for shortcuts")
        screen.paste(f"SAY: {word}")
        screen.wait_for(f"SAY: {word}")
        screen.press("Enter")
        eventually(lambda: screen.screen().count(word) > 1, explain=screen.screen)
        eventually(lambda: {row["state"] for row in lab.rows()} == {"finished"})
        before = len(notices(dashboard))
        other.say(f"SAY: {word}")
        eventually(lambda: len(notices(dashboard)) > before)

    screen.press("Tab")
    converse("driven")
    screen.press("C-g", "i")
    screen.wait_until_gone("SESSIONS")
    converse("attached")
    screen.press("C-o", "d")
    screen.wait_for("SESSIONS")

    assert ["work/other" in notice for notice in notices(dashboard)] == [True, True]
    eventually(lambda: screen.format("#{pane_title}") == "orbit")


def test_a_notice_leaves_the_users_tmux_from_a_window_that_is_out_of_sight(sandbox, each_tmux):  # noqa: F811
    own = ("tmux", "-u", "-L", "own")
    outer = Recording(sandbox, *own, "new-session", "echo in front; sleep 999")
    outer.terminal.wait_for("in front")
    send = "from orbit.terminal import notify; notify.send('Codex finished', 'né')"

    sandbox.run(*own, "new-window", "-d", sys.executable, "-c", send)

    assert eventually(lambda: notices(outer)) == ["Codex finished: né"]


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        (("sh", "-c", "echo no phone >&2; exit 3"), "notify_command exited with 3: no phone"),
        (("push --loud",), "write it as a list"),
    ],
)
def test_a_command_that_fails_or_is_missing_is_reported(command, complaint):
    warnings = []
    notifier = Notifier(Config(notify=False, notify_command=command), warnings.append)
    blocked = Session("codex", "a", status=Status(State.NEEDS_ATTENTION, since=time.time()))

    notifier.observe(Snapshot())
    notifier.observe(Snapshot((blocked,)))

    assert complaint in eventually(lambda: warnings)[0]


def test_the_documented_command_gets_each_documented_variable_as_text(sandbox):
    page = (REPOSITORY / "docs/notices.md").read_text()
    sandbox.write_config(re.search(r"(?s)```toml\n(.*?)```", page)[1])
    sender = sandbox.root / "notify-send"
    sender.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > ~/sent; env > ~/variables\n')
    sender.chmod(0o755)
    os.environ["PATH"] = f"{sandbox.root}:{os.environ['PATH']}"
    event = Event(State.FINISHED, Session("codex", "a", title="$(touch ran) é", cwd="/work/api"))

    run_command(load_config()[0].notify_command, event)

    sent = (sandbox.home / "sent").read_text().splitlines()
    assert sent == ["--", "Codex finished in work/api", "$(touch ran) é"]
    given = set(re.findall(r"(?m)^ORBIT_\w+", (sandbox.home / "variables").read_text()))
    assert given - set(sandbox.env) == set(re.findall(r"ORBIT_\w+", page))
