"""A key press, whichever of the terminals' encodings it came in."""

from enum import IntFlag
from typing import NamedTuple


class Modifier(IntFlag):
    """As xterm and kitty count them: a sequence carries this number plus one."""

    SHIFT = 1
    ALT = 2
    CTRL = 4
    SUPER = 8


NONE = Modifier(0)

# Keys that are characters to a terminal.
CONTROL_KEYS = {"enter": 13, "tab": 9, "escape": 27, "backspace": 127}
# Keys sent as `CSI 1 ; modifiers LETTER`, and as `CSI NUMBER ; modifiers ~`.
LETTER_KEYS = {
    "up": "A",
    "down": "B",
    "right": "C",
    "left": "D",
    "end": "F",
    "home": "H",
    "f1": "P",
    "f2": "Q",
    "f3": "R",
    "f4": "S",
}
NUMBER_KEYS = {
    "insert": 2,
    "delete": 3,
    "pageup": 5,
    "pagedown": 6,
    **{f"f{key}": number for key, number in enumerate((15, 17, 18, 19, 20, 21, 23, 24), start=5)},
}
# Their bytes depend on a mode of the program's, so tmux is given the name.
TMUX_NAMES = {key: key.title() for key in ("up", "down", "right", "left", "home", "end")}
_CONTROL_CODES = {
    **{chr(code).lower(): code - 0x40 for code in range(0x40, 0x60)},
    " ": 0,
    "2": 0,
    "6": 0x1E,
    "/": 0x1F,
    "-": 0x1F,
    "?": 0x7F,
    "backspace": 8,
}


class Stroke(NamedTuple):
    # One character, or a name from the tables above.
    key: str
    modifiers: Modifier = NONE

    @property
    def text(self) -> str | None:
        """What it types, if it types anything."""
        return self.key if len(self.key) == 1 and not self.modifiers else None

    @property
    def tmux_name(self) -> str | None:
        return None if self.modifiers else TMUX_NAMES.get(self.key)

    def encode(self, extended: bool) -> bytes:
        """The bytes for a program. An `extended` one can tell Shift+Enter from Enter."""
        key, modifiers = self
        parameter = f";{modifiers + 1}" if modifiers else ""
        if key in NUMBER_KEYS:
            return f"\x1b[{NUMBER_KEYS[key]}{parameter}~".encode()
        if key in LETTER_KEYS:
            return f"\x1b{f'[1{parameter}' if modifiers else 'O'}{LETTER_KEYS[key]}".encode()
        classic, is_exact = self._classic()
        if extended and not is_exact:
            return f"\x1b[{CONTROL_KEYS.get(key) or ord(key)}{parameter}u".encode()
        return b"" if Modifier.SUPER in modifiers else classic.encode(errors="surrogateescape")

    def _classic(self) -> tuple[str, bool]:
        """What a terminal with no extended keys sends, and whether that says all of it."""
        key, modifiers = self
        prefix = "\x1b" if Modifier.ALT in modifiers else ""
        rest = modifiers & ~Modifier.ALT
        if key == "tab" and rest == Modifier.SHIFT:
            return f"{prefix}\x1b[Z", True
        if Modifier.CTRL in rest and key in _CONTROL_CODES:
            return prefix + chr(_CONTROL_CODES[key]), rest == Modifier.CTRL and key != "backspace"
        is_exact = not rest or (rest == Modifier.SHIFT and key in ("backspace", "escape"))
        return prefix + (chr(CONTROL_KEYS[key]) if key in CONTROL_KEYS else key), is_exact
