"""Text of many lines that is being typed."""

from textual import events

from orbit.ui.widgets.prompt import Prompt

NEWLINE_KEYS = ("shift+enter", "alt+enter", "ctrl+j")


class Draft(Prompt):
    """Unlike a one-line prompt it has no limit, and keeps a paste as it is."""

    def edit(self, event: events.Key | events.Paste) -> bool:
        if isinstance(event, events.Paste):
            # Terminals paste a line break as a carriage return.
            self.text += event.text.replace("\r\n", "\n").replace("\r", "\n")
        elif event.key in NEWLINE_KEYS:
            self.text += "\n"
        elif event.character and event.is_printable:
            self.text += event.character
        elif event.key in ("up", "down"):
            self._change_line(event.key == "up")
        else:
            return self._edit_line(event.key)
        return True

    def _edit_line(self, key: str) -> bool:
        """Keys such as Home and Ctrl+U keep to the cursor's line."""
        if key in ("left", "right", "backspace", "ctrl+h", "delete"):
            return self._edit_by_key(key)
        start, end = self.text.rfind("\n") + 1, (self.tail + "\n").index("\n")
        above, below = self.text[:start], self.tail[end:]
        self.text, self.tail = self.text[start:], self.tail[:end]
        is_edit = self._edit_by_key(key)
        self.text, self.tail = above + self.text, self.tail + below
        return is_edit

    def _change_line(self, up: bool) -> None:
        lines, value = self.value.split("\n"), self.value
        row, column = self.text.count("\n"), len(self.text.rpartition("\n")[2])
        row = max(0, min(row + (-1 if up else 1), len(lines) - 1))
        at = sum(len(line) + 1 for line in lines[:row]) + min(column, len(lines[row]))
        self.text, self.tail = value[:at], value[at:]
