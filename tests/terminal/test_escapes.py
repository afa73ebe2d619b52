import os
import re
from base64 import b64decode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orbit.terminal import escapes, graphics
from orbit.terminal.identity import Program, Terminal, identify
from orbit.terminal.query import from_reply


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"TERM_PROGRAM": "ghostty", "TERM_PROGRAM_VERSION": "1.3.1"}, "Ghostty 1.3.1"),
        ({"TERM": "xterm-ghostty"}, "Ghostty"),
        ({"TERM": "xterm-ghostty", "TMUX": "/tmp/socket,1,0"}, "tmux"),
        ({"TERM": "xterm-kitty", "TERM_PROGRAM": "iTerm.app"}, "kitty"),
        ({"TERM_PROGRAM": "vscode", "GHOSTTY_RESOURCES_DIR": "/usr/share"}, "VS Code"),
        ({"TERM": "xterm-256color", "LC_TERMINAL": "iTerm2"}, "iTerm2"),
        ({"TERM": "xterm-256color"}, "an unknown terminal"),
    ],
)
def test_the_innermost_terminal_is_recognised(environment, expected):
    assert str(identify(environment)) == expected


@given(st.text(), st.text(st.characters(max_codepoint=0xA0)))
def test_no_text_can_end_a_notice_early_or_pass_for_a_progress_report(headline, message):
    sequence = escapes.notice(Terminal(Program.GHOSTTY), f"4;1;{headline}", message)

    assert re.fullmatch(r"\x1b\]9;[^\d][^\x00-\x1f\x7f-\x9f]*\a", sequence)


def test_each_terminal_gets_the_notice_that_it_understands():
    def notice(program):
        return escapes.notice(Terminal(program), "a;b", "né")

    parts = re.findall(r"\x1b\]99;i=(\w+):[^;]*;([^\x1b]*)\x1b\\", notice(Program.KITTY))
    assert [b64decode(text).decode() for _, text in parts] == ["a;b", "né"]
    assert parts[0][0] == parts[1][0]
    assert notice(Program.FOOT) == "\x1b]777;notify;a,b;né\x1b\\"
    assert notice(Program.UNKNOWN) == "\x1b]9;a;b: né\a"
    assert notice(Program.APPLE) == "\a"


def test_progress_goes_only_to_a_ghostty_that_draws_it():
    os.environ.update(TERM_PROGRAM="ghostty", TERM_PROGRAM_VERSION="1.2.0")
    reports = [escapes.progress(fraction) for fraction in (0, 0.5, None)]
    assert reports == ["\x1b]9;4;3\x1b\\", "\x1b]9;4;1;50\x1b\\", "\x1b]9;4;0\x1b\\"]

    os.environ["TERM_PROGRAM_VERSION"] = "1.1.3"
    assert escapes.progress(0.5) == ""


@pytest.mark.parametrize(
    ("name", "draws"),
    [("kitty(0.41.1)", True), ("kitty(0.26.5)", False), ("ghostty 1.2.0", True), ("foot", False)],
)
def test_logos_need_a_terminal_that_knows_placeholders(name, draws):
    assert graphics.draws(from_reply(f"\x1bP>|{name}\x1b\\")) is draws


def test_a_large_image_is_sent_in_chunks_that_add_up_to_it():
    image = os.urandom(7000)

    chunks = re.findall(r"\x1b_G([^;]*);([^\x1b]*)\x1b\\", graphics.transmit(232, image))

    assert [keys[-3:] for keys, _ in chunks] == ["m=1", "m=1", "m=0"]
    assert b64decode("".join(data for _, data in chunks)) == image
