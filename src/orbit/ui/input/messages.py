"""What the driver posts to the app, besides Textual's own events."""

from textual import events
from textual.keys import _character_to_key
from textual.message import Message

from orbit.ui.input.strokes import Modifier, Stroke

_MODIFIER_NAMES = sorted((str(modifier.name).lower(), modifier) for modifier in Modifier)


class TerminalReply(Message):
    """The terminal's answer to a query, whole, from its first escape to its terminator."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text


class KeyPress(events.Key):
    """A key event that still knows exactly what was pressed."""

    def __init__(self, stroke: Stroke) -> None:
        held = [name for name, modifier in _MODIFIER_NAMES if modifier in stroke.modifiers]
        key = stroke.key
        if len(key) == 1:
            key = "space" if key == " " else _character_to_key(key)
        text = stroke.text
        # A byte that is not UTF-8 can be sent to an agent, but not drawn.
        super().__init__("+".join([*held, key]), "\ufffd" if text and _is_raw_byte(text) else text)
        self.stroke = stroke


# Textual names a subclass's handler after the subclass.
KeyPress.handler_name = events.Key.handler_name


class PastedText(events.Paste):
    """A paste that still has its exact bytes, which `text` may not."""

    def __init__(self, text: str) -> None:
        self.data = text.encode(errors="surrogateescape")
        super().__init__(self.data.decode(errors="replace"))


PastedText.handler_name = events.Paste.handler_name


def _is_raw_byte(character: str) -> bool:
    return "\udc80" <= character <= "\udcff"
