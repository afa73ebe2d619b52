"""Pass the keyboard and the mouse on to the pane, as a terminal would."""

from textual import events
from textual.geometry import Offset

from orbit.ui.input.messages import KeyPress, PastedText
from orbit.ui.live.mirror import Mirror

WHEEL_LINES = 3
_WHEEL = {events.MouseScrollUp: 64, events.MouseScrollDown: 65}


def forward_typing(mirror: Mirror, event: KeyPress | PastedText) -> None:
    if isinstance(event, PastedText):
        mirror.paste(event.data)
        return
    # Until the first frame tells, the pane is taken to run an agent.
    extended = mirror.frame is None or mirror.frame.takes_extended_keys
    if keys := event.stroke.tmux_name or event.stroke.encode(extended):
        mirror.send(keys)


def forward_mouse(mirror: Mirror, event: events.MouseEvent, cell: Offset) -> None:
    """`cell` is where it happened in the pane."""
    frame, wheel = mirror.frame, _WHEEL.get(type(event))
    if frame is None:
        return
    if frame.wants_mouse:
        # Textual counts buttons from 1, and gives a bare movement 0.
        if wheel or event.button:
            button = wheel or event.button - 1 + 32 * isinstance(event, events.MouseMove)
            code = button + 4 * event.shift + 8 * event.meta + 16 * event.ctrl
            is_release = isinstance(event, events.MouseUp)
            mirror.send(_report(code, cell, is_release, bool(frame.wants_sgr_mouse)))
    elif wheel and frame.is_alternate:
        for _ in range(WHEEL_LINES):
            mirror.send("Up" if wheel == 64 else "Down")
    elif wheel:
        mirror.scroll(WHEEL_LINES if wheel == 64 else -WHEEL_LINES)


def _report(code: int, cell: Offset, is_release: bool, as_sgr: bool) -> bytes:
    if as_sgr:
        return f"\x1b[<{code};{cell.x + 1};{cell.y + 1}{'m' if is_release else 'M'}".encode()
    numbers = (code | 3 if is_release else code, cell.x + 1, cell.y + 1)
    return b"\x1b[M" + bytes(min(32 + number, 255) for number in numbers)
