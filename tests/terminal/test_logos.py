import re
import shutil
from base64 import b64decode

import pytest

from lab.recording import Recording
from lab.sandbox import ORBIT, REPOSITORY
from lab.waiting import eventually
from orbit.agents.logos import logos
from orbit.terminal.escapes import ASK_VERSION
from orbit.terminal.graphics import PLACEHOLDER

GHOSTTY = {"TERM_PROGRAM": "ghostty"}


@pytest.fixture(autouse=True)
def sessions(sandbox):
    shutil.copytree(REPOSITORY / "tests/samples/claude/store", sandbox.home / ".claude")
    sandbox.write_config("recent_days = 100000")


def images(recording):
    found = re.findall(r"\x1b_Ga=T,U=1,.*?m=0;[^\x1b]*", recording.text())
    return [b64decode("".join(re.findall(r"m=[01];([^\x1b]*)", image))) for image in found]


def after_some_use(recording):
    recording.terminal.wait_for("SESSIONS", "work/")
    recording.terminal.press("j", "j", "?")
    recording.terminal.wait_until_gone("work/")
    recording.terminal.press("?")
    recording.terminal.wait_for("work/")
    recording.terminal.press("q")
    eventually(lambda: "\x1b[?1049l" in recording.text())
    return recording


def test_logos_are_sent_once_and_take_the_columns_of_the_text_tags(sandbox):
    drawn = Recording(sandbox, ORBIT, env=GHOSTTY)
    written = Recording(sandbox, ORBIT, env=GHOSTTY | {"ORBIT_ICONS": "text"})

    with_logos = drawn.terminal.wait_for(PLACEHOLDER).replace(PLACEHOLDER, "cl")
    with_text = written.terminal.wait_for(" cl ")

    rows = [
        [line[:60] for line in s.splitlines() if " cl " in line] for s in (with_logos, with_text)
    ]
    assert rows[0] == rows[1]
    assert images(after_some_use(drawn)) == [logo.png for logo in logos()]
    assert re.search(rf"38;5;{logos()[0].image_id}[;\d]*m{PLACEHOLDER}", drawn.text())
    assert images(after_some_use(written)) == []


def test_kitty_gets_logos_once_it_has_named_a_version_that_draws_them(sandbox):
    dashboard = Recording(sandbox, ORBIT, env={"KITTY_WINDOW_ID": "1"})
    eventually(lambda: ASK_VERSION in dashboard.text())
    assert images(dashboard) == []

    dashboard.terminal.type("\x1bP>|kitty(0.26.5)\x1b\\\x1bP>|kitty(0.41.1)\x1b\\")

    dashboard.terminal.wait_for(PLACEHOLDER)
    assert len(images(after_some_use(dashboard))) == len(logos())


def test_logos_are_off_inside_tmux_even_when_asked_for(sandbox):
    inside = GHOSTTY | {"TMUX": f"{sandbox.root}/own,1,0", "ORBIT_ICONS": "logo"}

    assert images(after_some_use(Recording(sandbox, ORBIT, env=inside))) == []
    assert "off inside tmux" in sandbox.orbit("--probe-logos", env=inside).stdout


def test_the_probe_draws_each_logo_and_says_what_auto_would_pick(sandbox):
    probe = Recording(sandbox, ORBIT, "--probe-logos", env=GHOSTTY)

    eventually(lambda: '"auto" picks logos here' in probe.text())

    assert probe.text().count(PLACEHOLDER) == len(images(probe)) == len(logos())
