import pytest
from hypothesis import given
from hypothesis import strategies as st

from orbit.ui.input.decoder import Decoder, Pasted, Report
from orbit.ui.input.messages import KeyPress
from orbit.ui.input.strokes import Stroke

# What a terminal sends, its name, what an agent gets, and what a plain program gets if different.
KEYS = [
    ("\r", "enter", "\r"),
    ("\n", "ctrl+j", "\n"),
    ("\x1b", "escape", "\x1b"),
    ("\x1b[27u", "escape", "\x1b"),
    ("\x1b\r", "alt+enter", "\x1b\r"),
    ("\x1b[13;3u", "alt+enter", "\x1b\r"),
    ("\x1b[13;2u", "shift+enter", "\x1b[13;2u", "\r"),
    ("\x1b[27;2;13~", "shift+enter", "\x1b[13;2u", "\r"),
    ("\x1b[13;5u", "ctrl+enter", "\x1b[13;5u", "\r"),
    ("\x1b[Z", "shift+tab", "\x1b[Z"),
    ("\x1b[9;2u", "shift+tab", "\x1b[Z"),
    ("\x1bb", "alt+b", "\x1bb"),
    ("\x1bP", "alt+P", "\x1bP"),
    ("\x1b[", "alt+left_square_bracket", "\x1b["),
    ("\x1b[98:66;4u", "alt+B", "\x1bB"),
    ("\x1b\x7f", "alt+backspace", "\x1b\x7f"),
    ("\x1b[27;2;8~", "shift+backspace", "\x7f"),
    ("\x1b[27;3;8~", "alt+backspace", "\x1b\x7f"),
    ("\x1b\x01", "alt+ctrl+a", "\x1b\x01"),
    ("\x10", "ctrl+p", "\x10"),
    ("\x00", "ctrl+space", "\x00"),
    ("\x1f", "ctrl+underscore", "\x1f"),
    ("\x1b[45:95;6u", "ctrl+underscore", "\x1f"),
    ("\x1b[99;133u", "ctrl+c", "\x03"),
    ("\x1b[1089::99;5u", "ctrl+c", "\x03"),
    ("\x1b[97:65;6u", "ctrl+shift+a", "\x1b[97;6u", "\x01"),
    ("\x1b[27;2;63~", "question_mark", "?"),
    ("\x1b[107;9u", "super+k", "\x1b[107;9u", ""),
    ("\x1b[1;5D", "ctrl+left", "\x1b[1;5D"),
    ("\x1b[3~", "delete", "\x1b[3~"),
    ("\x1b[6;2~", "shift+pagedown", "\x1b[6;2~"),
    ("\x1b[13~", "f3", "\x1bOR"),
    ("\x1b[57414u", "enter", "\r"),
    (" ", "space", " "),
    ("語", "語", "語"),
]


def decode(*chunks):
    decoder = Decoder()
    return [*(item for chunk in chunks for item in decoder.feed(chunk)), *decoder.give_up()]


@pytest.mark.parametrize("case", KEYS, ids=[f"{case[1]}-{at}" for at, case in enumerate(KEYS)])
def test_a_key_keeps_its_meaning(case):
    sent, name, extended, *classic = case
    (stroke,) = decode(sent.encode())
    assert KeyPress(stroke).key == name
    assert stroke.encode(extended=True) == extended.encode()
    assert stroke.encode(extended=False) == (classic or [extended])[0].encode()


def test_an_input_method_may_send_a_whole_phrase_in_one_event():
    phrase = "日本語を入力しています"
    event = f"\x1b[0;;{':'.join(str(ord(character)) for character in phrase)}u"
    assert "".join(stroke.text for stroke in decode(event.encode())) == phrase


def test_replies_releases_and_bare_modifiers_are_never_keys():
    replies = ["\x1bP>|kitty(0.41)\x1b\\", "\x1b]11;rgb:00/00/00\x07", "\x1b_Gi=1;OK\x1b\\"]
    replies += ["\x1b[?62;4c", "\x1b[?5u", "\x1b[<64;3;4M", "\x1b[M q!", "\x1b[I"]
    assert decode("".join([*replies, "\x1b[97;1:3u\x1b[57441;2u"]).encode()) == [
        Report(reply) for reply in replies
    ]


def test_two_escapes_are_two_presses():
    assert decode(b"\x1b\x1b\x1b[A") == [Stroke("escape"), Stroke("escape"), Stroke("up")]


@given(st.binary().filter(lambda data: b"\x1b[201~" not in data), st.integers(1, 9))
def test_a_paste_of_any_bytes_comes_out_whole_however_it_is_split(data, size):
    stream = b"a\x1b[200~\x1b[A" + data + b"\x1b[201~b"
    before, paste, after = decode(*(stream[at : at + size] for at in range(0, len(stream), size)))
    assert (before, type(paste), after) == (Stroke("a"), Pasted, Stroke("b"))
    assert paste.text.encode(errors="surrogateescape") == b"\x1b[A" + data


PIECES = [b"\x1b", b"[", b"O", b";", b":", b"u", b"~", b"27", b"1", b"9999999", b"\xff", b"M", b"]"]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=2), max_size=30))
def test_no_bytes_break_the_decoder_and_splitting_changes_nothing(pieces):
    decoded = decode(*pieces)
    assert decoded == decode(b"".join(pieces))
    for stroke in (item for item in decoded if isinstance(item, Stroke)):
        assert KeyPress(stroke).key
        assert stroke.encode(extended=True)
