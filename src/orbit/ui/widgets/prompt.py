"""A one-line prompt. It is edited in the app's own turn, so keys typed ahead stay in order."""

from collections.abc import Callable
from dataclasses import dataclass, field

from textual import events

from orbit.text import one_line

MAX_CHARS = 1000


@dataclass
class Prompt:
    label: str
    text: str = ""
    on_change: Callable[[str], object] = lambda _: None
    on_submit: Callable[[str], object] = lambda _: None
    on_cancel: Callable[[], object] = lambda: None
    # More keys and their words, for the footer.
    hints: list[tuple[str, str]] = field(default_factory=list)
    # The text after the cursor.
    tail: str = ""

    @property
    def value(self) -> str:
        return self.text + self.tail

    def edit(self, event: events.Key | events.Paste) -> bool:
        """Returns whether the event was an edit or a move of the cursor."""
        before = self.value
        if isinstance(event, events.Paste):
            self.text += one_line(event.text, MAX_CHARS)
        elif event.character and event.is_printable:
            self.text += event.character
        elif not self._edit_by_key(event.key):
            return False
        self.text = self.text[: MAX_CHARS - len(self.tail)]
        if self.value != before:
            self.on_change(self.value)
        return True

    def _edit_by_key(self, key: str) -> bool:
        text, tail = self.text, self.tail
        match key:
            case "backspace" | "ctrl+h":
                self.text = text[:-1]
            case "delete":
                self.tail = tail[1:]
            case "ctrl+u":
                self.text = ""
            case "ctrl+k":
                self.tail = ""
            case "ctrl+w" | "alt+backspace":
                self.text = text[: text.rstrip().rfind(" ") + 1]
            case "left":
                self.text, self.tail = text[:-1], text[-1:] + tail
            case "right":
                self.text, self.tail = text + tail[:1], tail[1:]
            case "home" | "ctrl+a":
                self.text, self.tail = "", text + tail
            case "end" | "ctrl+e":
                self.text, self.tail = text + tail, ""
            case _:
                return False
        return True
