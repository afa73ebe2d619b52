import pytest
from hypothesis import given
from hypothesis import strategies as st

from orbit.sessions.markdown import sections
from orbit.sessions.pages import Block
from orbit.sessions.search.query import Query
from orbit.text import plain
from orbit.ui.reader.layout import lay_out

_PIECES = ["# ", "> ", "- ", "1. ", "```", "\n", "\n\n", "|a|b|\n|-|-|\n", "[x](", ")", "![", "]"]
_HARMFUL = ["\x1b[2J", "&#x202e;", "&#27;", "<http://a/%1b%E2%80%AE>", "\r", "\t", "数", "**", "`"]


@given(st.lists(st.sampled_from(_PIECES + _HARMFUL), max_size=30), st.integers(1, 60))
def test_any_markdown_fits_its_width_and_holds_nothing_a_terminal_obeys(pieces, width):
    laid = lay_out(Block("markdown", "".join(pieces)), width, Query("x"))

    for line in laid.lines:
        assert line.cell_len <= max(8, width) and plain(line.plain) == line.plain


_PARTS = [
    "# A heading",
    "Some **bold** words\nover two lines.",
    "- an item\n\n  that goes on\n- another",
    "> a quotation",
    "```python\nx = 1\n\n# no heading\ny = 2\n```",
    "````\n```\n\n- no list\n````",
    "|a|b|\n|-|-|\n|1|2|",
]


@given(st.lists(st.sampled_from(_PARTS), min_size=1, max_size=6), st.integers(1, 60))
def test_a_reply_reads_the_same_in_sections_as_it_does_whole(parts, size):
    def shown(text):
        lines = lay_out(Block("markdown", text), 40, None).lines
        return [line.plain.rstrip() for line in lines if line.plain.strip()]

    text = "\n\n".join(parts)
    cut = [section for section, _ in sections(text, size)]

    assert [line for section in cut for line in shown(section)] == shown(text)
    assert max(map(len, cut)) <= size + 60


def test_a_match_is_marked_across_wrapped_lines():
    for text, query in (
        ("one two Straße three", "two strasse"),
        ("请检查数据迁移脚本", "数据迁移"),
    ):
        laid = lay_out(Block("markdown", text), 10, Query(query))

        [parts] = laid.matches
        shown = "".join(laid.lines[row].plain[start:end] for row, start, end in parts)
        assert len(parts) == 2 and shown.casefold().replace(" ", "") == query.replace(" ", "")


def test_a_table_folds_a_long_word_rather_than_cut_it():
    laid = lay_out(Block("markdown", f"|a|b|\n|-|-|\n|{'x' * 60}|y|"), 30, None)

    assert sum(line.plain.count("x") for line in laid.lines) == 60


@pytest.mark.parametrize(
    "text",
    [
        "|command|does|\n|-|-|\n|`ls | wc`|okapi|",
        "|" + "a|" * 20 + "\n|" + "-|" * 20 + "\n|okapi|",
        "- " * 14 + "okapi",
        "![a chart](charts/okapi.png)",
    ],
    ids=["a pipe in a cell", "too many columns", "nested too deep", "an image"],
)
def test_no_word_is_lost_to_markdown(text):
    assert len(lay_out(Block("markdown", text), 40, Query("okapi")).matches) == 1


def test_markdown_that_loses_no_word_is_rendered():
    text = "# Steps\n\n3. **one**\n3. [two](a/b)\n\n```python\nthree\n```"

    lines = lay_out(Block("markdown", text), 40, None).lines

    shown = " ".join(line.plain for line in lines).split()
    assert shown == ["Steps", "3", "one", "4", "two", "(a/b)", "three"]
