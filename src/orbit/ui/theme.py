"""The look that both dashboards share.

Text and background are the terminal's own, and the few colours are mid-tones that read on dark
and on light. Only the tint behind a selected row depends on the terminal's background.
"""

import re
from dataclasses import replace

from rich.style import Style
from textual.color import Color
from textual.theme import BUILTIN_THEMES, Theme

from orbit.model import State

ACCENT_COLOUR = "#7c83f0"
ATTENTION_COLOUR = "#d98a00"
WORKING_COLOUR = "#2f9bd6"
FINISHED_COLOUR = "#3aa655"
ERROR_COLOUR = "#e5534b"
FRAME_COLOUR = "#737a87"

PLAIN = Style()
STRONG = Style(bold=True)
MUTED = Style(color="#858c99")
ACCENT = Style(color=ACCENT_COLOUR)
ATTENTION = Style(color=ATTENTION_COLOUR, bold=True)
ERROR = Style(color=ERROR_COLOUR)
KEY = ACCENT + STRONG
MATCH = Style(color="#1b1d23", bgcolor="#f2c14e")

STATES = {
    State.NEEDS_ATTENTION: ATTENTION,
    State.WORKING: Style(color=WORKING_COLOUR),
    State.FINISHED: Style(color=FINISHED_COLOUR),
    State.SHELL: MUTED,
    State.IDLE: MUTED,
}

# A `.panel` is a titled box; the one that keys go to is `.lit`.
CSS = f"""
Screen {{ overflow: hidden; }}
.panel {{
    border: round {FRAME_COLOUR};
    border-title-color: {FRAME_COLOUR};
    border-title-style: bold;
    border-subtitle-color: {FRAME_COLOUR};
}}
.panel.lit {{ border: round {ACCENT_COLOUR}; border-title-color: {ACCENT_COLOUR}; }}
"""

ASK_BACKGROUND = "\x1b]11;?\x1b\\"
BACKGROUNDS = {"dark": Color(24, 24, 27), "light": Color(255, 255, 255)}
_BACKGROUND = re.compile(r"\x1b\]11;rgba?:([\da-f]{2})\w*/([\da-f]{2})\w*/([\da-f]{2})", re.ASCII)


def textual_theme(dark: bool = True) -> Theme:
    """For Textual's own widgets."""
    return replace(
        BUILTIN_THEMES["ansi-dark" if dark else "ansi-light"],
        name="orbit-dark" if dark else "orbit-light",
        primary=ACCENT_COLOUR,
        accent=ACCENT_COLOUR,
        warning=ATTENTION_COLOUR,
        error=ERROR_COLOUR,
        success=FINISHED_COLOUR,
    )


def background_in(reply: str) -> Color | None:
    """The colour in a terminal's answer to ASK_BACKGROUND."""
    found = _BACKGROUND.match(reply.lower())
    return Color.parse("#" + "".join(found.groups())) if found else None


def selection(background: Color | None) -> Style:
    """The tint behind a selected row. On an unknown background none is safe."""
    if background is None:
        return PLAIN
    return Style(bgcolor=background.blend(Color.parse(ACCENT_COLOUR), 0.16).hex)
