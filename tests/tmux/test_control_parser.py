"""The control client's reading of tmux's stream, fed by hand."""

import asyncio
from unittest.mock import Mock

from hypothesis import given
from hypothesis import strategies as st

from orbit.tmux.control import ControlClient, encode
from orbit.tmux.server import TmuxError

WORD = st.sampled_from([b"%begin", b"%end", b"%error", b"%exit", b"%pause", b"7 7 1", b"7 7 0"])
LINE = st.lists(WORD | st.binary(max_size=3), max_size=3).map(b" ".join)
SCREEN = st.lists(LINE.map(lambda line: line.replace(b"\n", b"")), max_size=4)


def converse(stream, size, questions):
    """Each question's reply or error, and the notifications, once `stream` has ended."""

    async def run():
        heard = []
        client = ControlClient(lambda name, _: heard.append(name))
        client.connection_made(Mock())
        asked = [asyncio.create_task(client.ask(["display"])) for _ in range(questions)]
        await asyncio.sleep(0)
        for at in range(0, len(stream), size):
            client.pipe_data_received(1, stream[at : at + size])
        client.pipe_connection_lost(1, None)
        return await asyncio.gather(*asked, return_exceptions=True), heard

    return asyncio.run(run())


@given(st.lists(st.tuples(SCREEN, st.booleans()), max_size=4), st.integers(1, 40))
def test_each_reply_reaches_its_command_whatever_the_screen_shows(replies, size):
    lines = []
    for number, (screen, has_failed) in enumerate(replies):
        fields = b"1000 %d 1" % number
        lines += [b"%begin 1 1 0", b"a hook's", b"%end 1 1 0", b"%pause %3"]
        lines += [b"%begin " + fields, *screen, (b"%error " if has_failed else b"%end ") + fields]

    answers, heard = converse(b"\n".join([*lines, b""]), size, len(replies))

    assert heard == ["%pause"] * len(replies) + ["%exit"]
    for answer, (screen, has_failed) in zip(answers, replies, strict=True):
        assert type(answer) is TmuxError if has_failed else answer == [screen]


BLOCK = st.just(b"%begin 7 7 1\n%end 7 7 1")


@given(st.lists(LINE | BLOCK, max_size=12), st.integers(1, 40), st.integers(0, 2))
def test_no_stream_breaks_the_client_or_leaves_a_command_waiting(lines, size, questions):
    answers, heard = converse(b"\n".join(lines), size, questions)
    assert all(isinstance(answer, list | TmuxError) for answer in answers)
    assert heard.index("%exit") == len(heard) - 1


@given(st.lists(st.text(), min_size=1, max_size=3))
def test_any_words_stay_one_line_of_quoted_text(words):
    line = encode(words)
    assert line.index(b"\n") == len(line) - 1
    assert not set(line) & set(b"$~#;'{")
    quoted = line.split(b'"')[1::2]
    assert [word.decode("unicode_escape").encode("latin-1").decode() for word in quoted] == words
