"""A pane's screen at one moment, with what tmux knows of its cursor, modes and viewers."""

from typing import NamedTuple

_NUMBERS = (
    *("cursor_x", "cursor_y", "cursor_flag", "pane_width", "pane_height", "history_size"),
    *("alternate_on", "mouse_any_flag", "mouse_sgr_flag", "window_panes"),
    *("window_width", "window_height"),
)
_WORDS = (
    *("session_id", "pane_key_mode", "cursor_shape", "@orbit_phase", "session_attached_list"),
    "buffer_name",
)
FORMAT = "|".join(f"#{{{fact}}}" for fact in (*_NUMBERS, *_WORDS))


class Frame(NamedTuple):
    rows: list[bytes]
    cursor_x: int
    cursor_y: int
    shows_cursor: int
    width: int
    height: int
    history: int
    is_alternate: int
    wants_mouse: int
    wants_sgr_mouse: int
    panes_in_window: int
    window_width: int
    window_height: int
    session_id: str
    # The next two are empty on older versions of tmux.
    key_mode: str
    cursor_shape: str
    phase: str
    # Terminals by their tty, and live panes by a name of tmux's making.
    clients: str
    newest_buffer: str

    @classmethod
    def parse(cls, facts: bytes, rows: list[bytes]) -> "Frame":
        """Raises ValueError if the pane has gone: tmux then prints its facts as blanks."""
        fields = facts.decode(errors="replace").split("|", len(_NUMBERS) + len(_WORDS) - 1)
        return cls._make((rows, *map(int, fields[: len(_NUMBERS)]), *fields[len(_NUMBERS) :]))

    @property
    def takes_extended_keys(self) -> bool:
        """Agents read them whether or not they asked tmux in the way that it understands."""
        return self.phase.startswith(("agent", "ready")) or self.key_mode == "Ext 2"

    @property
    def is_attached(self) -> bool:
        """A terminal shows its tmux session, so its size is that terminal's to choose."""
        return "/" in self.clients

    @property
    def has_other_viewers(self) -> bool:
        return "," in self.clients

    @property
    def copies(self) -> int | None:
        """It grows when a program copies text, which tmux keeps as `buffer0`, `buffer1` and so on.

        None while one of orbit's own buffers hides those.
        """
        number = self.newest_buffer.removeprefix("buffer")
        return int(number) + 1 if number.isdecimal() else None if self.newest_buffer else 0
