"""Turn a terminal's bytes into keys, pastes and reports, however the bytes are split up."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from orbit.ui.input.strokes import CONTROL_KEYS, LETTER_KEYS, NONE, NUMBER_KEYS, Modifier, Stroke


class Pasted(NamedTuple):
    # Bytes that are not UTF-8 are kept, as surrogates.
    text: str


class Report(NamedTuple):
    """A whole sequence that is not a key: the mouse, the focus, or the answer to a query."""

    sequence: str


Input = Stroke | Pasted | Report

ESC = "\x1b"
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
# Only replies that start this way count, as ESC P, ESC ] and ESC _ are also Alt and a key.
_STRING_START = r"\x1b(?:\]\d|P[>!01]|_G)"
_SEQUENCE = re.compile(
    rf"\x1b\[M[\s\S]{{3}}|\x1b\[\[[A-E]|\x1b\[(?![M\[])[0-?]*[ -/]*[@-~]|\x1bO[A-Za-z]"
    rf"|{_STRING_START}[^\x07\x1b]*(?:\x07|\x1b\\)"
)
_UNFINISHED = re.compile(
    rf"(?:\x1b[O\]P_]?|\x1b\[(?:M[\s\S]{{0,2}}|\[|[0-?]*[ -/]*)|{_STRING_START}[^\x07\x1b]*\x1b?)\Z"
)
_KEY = re.compile(r"\x1b(?:\[([\d:;]*)|O)([A-Za-z~])\Z")

_BY_CODE = {code: name for name, code in CONTROL_KEYS.items()}
_BY_LETTER = {letter: name for name, letter in LETTER_KEYS.items()}
_BY_NUMBER = {
    **{number: name for name, number in NUMBER_KEYS.items()},
    1: "home",
    7: "home",
    4: "end",
    8: "end",
    11: "f1",
    12: "f2",
    13: "f3",
    14: "f4",
}
# The kitty protocol gives the keypad, media and modifier keys codes in this private block.
_PRIVATE = range(57344, 57455)
_KEYPAD_KEYS = ("left", "right", "up", "down", "pageup", "pagedown", "home", "end")
_KEYPAD = dict(
    enumerate([*"0123456789./*-+", "enter", *"=,", *_KEYPAD_KEYS, "insert", "delete"], 57399)
)
_RELEASE = 3


class Decoder:
    def __init__(self) -> None:
        self._text = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        # The start of a sequence, or of the marker that ends a paste.
        self.pending = ""
        self._paste: list[str] | None = None

    @property
    def is_pasting(self) -> bool:
        return self._paste is not None

    def feed(self, data: bytes) -> Iterator[Input]:
        text, self.pending, at = self.pending + self._text.decode(data), "", 0
        while at < len(text):
            if self._paste is not None:
                end = text.find(_PASTE_END, at)
                if end < 0:
                    keep = max(at, len(text) - len(_PASTE_END))
                    self._paste.append(text[at:keep])
                    self.pending = text[keep:]
                    return
                pasted, self._paste = "".join([*self._paste, text[at:end]]), None
                yield Pasted(pasted)
                at = end + len(_PASTE_END)
            elif text[at] != ESC:
                yield _character(text[at])
                at += 1
            elif found := _SEQUENCE.match(text, at):
                at = found.end()
                if found[0] == _PASTE_START:
                    self._paste = []
                else:
                    yield from _sequence(found[0])
            elif _UNFINISHED.match(text, at):
                self.pending = text[at:]
                return
            else:
                # Two escapes are two presses: agents give Esc Esc a meaning of its own.
                with_alt = text[at + 1] != ESC
                yield _with_alt(text[at + 1]) if with_alt else Stroke("escape")
                at += 1 + with_alt

    def give_up(self) -> Iterator[Input]:
        """Nothing more has come, so what is pending is all there is."""
        text, self.pending = self.pending, ""
        if self._paste is not None:
            pasted, self._paste = "".join([*self._paste, text]), None
            yield Pasted(pasted)
        elif text == ESC:
            yield Stroke("escape")
        elif len(text) == 2:
            yield _with_alt(text[1])


def _character(character: str) -> Stroke:
    code = ord(character)
    if code in _BY_CODE:
        return Stroke(_BY_CODE[code])
    if code < 0x20:
        return Stroke(chr(code + 0x40).lower() if code else " ", Modifier.CTRL)
    return Stroke(character)


def _with_alt(character: str) -> Stroke:
    key, modifiers = _character(character)
    return Stroke(key, modifiers | Modifier.ALT)


def _sequence(sequence: str) -> Iterator[Input]:
    found = _KEY.match(sequence)
    if sequence.startswith("\x1b[["):
        yield Stroke(f"f{ord(sequence[-1]) - 0x40}")  # The Linux console.
    elif sequence == "\x1bOM":
        yield Stroke("enter")
    elif not found or found[2] not in ("u", "~", "Z", *_BY_LETTER):
        yield Report(sequence)
    else:
        yield from _keys(found[1] or "", found[2])


def _keys(parameters: str, final: str) -> Iterator[Stroke]:
    fields = [[int(part[:9] or 0) for part in field.split(":")] for field in parameters.split(";")]
    codes, state, text = [*fields, [0], [0]][:3]
    # Caps Lock and Num Lock are higher bits, and change no key's meaning here.
    modifiers = Modifier(max(state[0] - 1, 0) & 15)
    if _RELEASE in state[1:]:
        return
    if final == "u" and text[0] and modifiers in (NONE, Modifier.SHIFT):
        # What an input method composed: it may be many characters.
        yield from (stroke for code in text for stroke in _coded([code], NONE))
    elif final == "u" or (final == "~" and codes[0] == 27):
        yield from _coded(codes if final == "u" else text, modifiers)
    elif final == "Z":
        yield Stroke("tab", modifiers | Modifier.SHIFT)
    elif name := _BY_NUMBER.get(codes[0]) if final == "~" else _BY_LETTER[final]:
        yield Stroke(name, modifiers)


def _coded(codes: list[int], modifiers: Modifier) -> Iterator[Stroke]:
    """A key given as its code point, perhaps with those of its shifted and its US-layout forms."""
    code, shifted, base = [*codes, 0, 0][:3]
    # xterm's Backspace has the code of Ctrl+H, which comes here as a letter.
    code = CONTROL_KEYS["backspace"] if code == 8 else code
    if name := _BY_CODE.get(code) or _KEYPAD.get(code):
        yield Stroke(name, modifiers)
    elif code < 0x20 or code in _PRIVATE or code > 0x10FFFF or 0xD800 <= code < 0xE000:
        return
    elif modifiers & (Modifier.CTRL | Modifier.SUPER):
        # Ctrl+С on a Cyrillic layout is Ctrl+C.
        key = chr(base if code > 0x7F and 0x20 < base < 0x7F else code)
        if Modifier.SHIFT in modifiers and not key.isalpha() and 0x20 < shifted < 0x7F:
            key, modifiers = chr(shifted), modifiers & ~Modifier.SHIFT
        yield Stroke(key.lower()[0], modifiers)
    elif Modifier.SHIFT in modifiers:
        key = chr(shifted) if 0x20 < shifted < 0xD800 else chr(code).upper()[0]
        yield Stroke(key, modifiers & ~Modifier.SHIFT)
    else:
        yield Stroke(chr(code), modifiers)
