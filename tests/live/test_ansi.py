"""The rows that tmux captures, as styled lines."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from rich.style import Style

from orbit.ui.live.ansi import parse_rows

CONSOLE = Console(file=io.StringIO(), force_terminal=True, color_system="truecolor")


@pytest.mark.parametrize(
    ("codes", "style"),
    [
        ("1;31;102", "bold color(1) on color(10)"),
        ("38;5;200;48;2;1;2;3;4", "underline color(200) on #010203"),
        ("38:2::1:2:3;4:3", "underline #010203"),
        ("1;2;4;22;4:0;97", "color(15)"),
        ("58;2;9;9;9;3", "italic"),
        ("31;41;39;49;98;108", "none"),
        ("31;38;2;1", "none"),
        ("7;", "none"),
    ],
)
def test_a_style_is_read_and_carries_over_to_the_next_row(codes, style):
    rows = parse_rows([f"\x1b[{codes}mone".encode(), b"two"])
    drawn = [segment.style.render("x") for row in rows for segment in row]
    assert drawn == [Style.parse(style).render("x")] * 2


def test_line_drawing_tabs_and_links_are_shown_as_a_terminal_would():
    link = b"\x1b]8;id=1;https://example.invalid/a\x1b\\here\x1b]8;;\x1b\\ not"
    drawn, tabbed, linked = parse_rows([b"\x0elqk\x0fq", "語\tx".encode(), link])
    assert (drawn.text, tabbed.text) == ("┌─┐q", "語      x")
    assert [segment.style.link for segment in linked] == ["https://example.invalid/a", None]


FIELD = st.sampled_from(["", "0", "2", "5", "38", "48", "4:3", "38:2", "1:2", "256", "9" * 5000])
PIECE = (
    st.lists(FIELD, max_size=6).map(lambda fields: f"\x1b[{';'.join(fields)}m".encode())
    | st.sampled_from([b"\x1b", b"\x1b[", b"\x1b]8;;", b"\x1b\\", b"\a", b"\x0e", b"\xc2\x9b"])
    | st.binary(max_size=3)
)


@given(st.lists(st.lists(PIECE, max_size=12).map(b"".join), max_size=4))
def test_no_bytes_break_the_parser_or_reach_the_terminal_as_controls(rows):
    strips = list(parse_rows(rows))
    assert len(strips) == len(rows)
    for strip in strips:
        shown = strip.text + "".join(segment.style.link or "" for segment in strip)
        assert not [each for each in shown if each < " " or "\x7f" <= each <= "\x9f"]
        assert strip.crop_extend(0, 5, None).render(CONSOLE)
