"""The dashboard's parts that need no terminal."""

import time
from argparse import ArgumentParser
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.events import Key

from orbit.cli import root
from orbit.config.settings import Config
from orbit.model import Session, Snapshot, State, Status
from orbit.sessions.filters import Filter
from orbit.sessions.view import SORTS, View
from orbit.ui.sessions.listing import Listing
from orbit.ui.widgets.composer import FIELDS, Composer, Form, row_starts


def rows_of(text, room):
    return [text[start:end] for start, end in pairwise([*row_starts(text, room), len(text)])]


def test_the_composer_breaks_rows_between_words_and_inside_only_a_long_one():
    assert rows_of("tell me which\nabcdefg", 7) == ["tell me ", "which\n", "abcdefg"]
    assert rows_of("abcdefghi 日本語", 7) == ["abcdefg", "hi ", "日本語"]


@given(st.text("ab 日\n"), st.integers(2, 9))
def test_no_row_of_the_composer_is_too_wide_or_holds_a_line_break(text, room):
    for row in rows_of(text, room):
        assert "\n" not in row[:-1]
        assert cell_len(row.replace("\n", " ").removesuffix(" ")) <= room


def test_known_directories_are_sought_only_when_wanted_and_arrows_step_through_them():
    sought = []

    def known():
        sought.append(True)
        return ["/work/api", "/work/web", "/srv/web"]

    def press(*keys):
        for key in keys:
            composer.edit(Key(key, key if len(key) == 1 else None))
        return composer.form.directory

    composer = Composer(Form("claude", "/work/api"), "task", FIELDS, known, ["claude"])
    assert (press("a"), sought) == ("/work/api", [])
    assert press("tab", "down") == "/work/web"
    assert press("up", "up") == "/srv/web"
    assert press("ctrl+u", *"web", "down", "down", "down") == "/work/web"
    assert sought == [True]


@pytest.mark.parametrize("sort", SORTS)
@pytest.mark.parametrize("key", ["new", "old", "pinned"])
def test_a_row_that_is_put_to_work_stands_where_a_full_arranging_puts_it(sort, key):
    def row(name, cwd, state=State.IDLE, age=0, **fields):
        made = Session("claude", name, name, cwd, messages=1, modified=time.time() - age)
        return made._replace(status=Status(state), **fields)

    rows = (
        row("blocked", "/z", State.NEEDS_ATTENTION),
        row("busy", "/b", State.WORKING, tokens=5),
        row("pinned", "/c", pinned=True),
        row("new", "/a", host="build"),
        row("old", "/b", age=10**8),
    )
    listing = Listing(Config(), Filter(), View(sort))
    listing.snapshot = Snapshot(rows)
    listing.arrange()

    listing.put_to_work(row(key, "/b", State.WORKING), is_new=key == "new")

    listed = list(listing.sessions())
    listing.arrange()
    assert listed == list(listing.sessions())
    assert sorted(each.key for each in listed) == sorted(
        {"blocked", "busy", "pinned", "build:new", key}
    )
    assert listing.snapshot.sessions[1].key == key


@pytest.mark.parametrize("flag", ["inline", "window"])
def test_a_flag_says_how_enter_attaches_for_one_run(flag):
    parser = ArgumentParser()
    root.configure(parser)
    assert root._with_flags(Config(attach="tab"), parser.parse_args([f"--{flag}"])).attach == flag
