"""A form for starting an agent: some text, a directory, the agent, and a fresh worktree or not.

It is edited in the app's own turn, so keys typed ahead stay in order.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual import events
from textual.strip import Strip

from orbit import paths
from orbit.text import one_line, plain
from orbit.ui import theme
from orbit.ui.widgets.draft import Draft
from orbit.ui.widgets.lines import LinesWidget, Span, line, span_width, wrapped
from orbit.ui.widgets.prompt import Prompt

Field = Literal["text", "directory", "agent", "worktree"]
FIELDS: tuple[Field, ...] = ("text", "directory", "agent", "worktree")
SUGGESTIONS = 6
_LABEL_WIDTH = len(" ▸ worktree")
_CURSOR = Style(reverse=True)


class Form(NamedTuple):
    agent: str
    directory: str
    text: str = ""
    # Work in a new worktree of the directory's repository.
    worktree: bool = False


class ComposerView(LinesWidget):
    """Shows one composer after another: mounting a widget for each would take several frames."""

    DEFAULT_CSS = "ComposerView { height: 1fr; }"
    composer: "Composer | None" = None

    def draw(self, width: int, height: int) -> list[Strip]:
        return self.composer.draw(self.app.console, width, height) if self.composer else []


class Composer:
    def __init__(
        self,
        form: Form,
        label: str,
        fields: Sequence[Field],
        known: Callable[[], Sequence[str]],
        agents: Sequence[str],
    ) -> None:
        self.hint = self.error = ""
        self.field = fields[0]
        self._fields, self._label, self._agents = fields, label, agents
        self._agent, self._worktree = form.agent, form.worktree
        self._text, self._directory = Draft("", form.text), Prompt("", paths.tilde(form.directory))
        self._find_known = known
        # What the user has typed of a directory, which narrows the known ones.
        self._narrowing = ""

    @property
    def form(self) -> Form:
        return Form(self._agent, self._directory.value, self._text.value, self._worktree)

    @cached_property
    def _known(self) -> list[str]:
        """Finding them takes a look at every session, and most forms never show them."""
        return [paths.tilde(directory) for directory in self._find_known()]

    def edit(self, event: events.Key | events.Paste) -> None:
        key = event.key if isinstance(event, events.Key) else ""
        step = -1 if key in ("shift+tab", "up", "left") else 1
        if key in ("tab", "shift+tab"):
            self.field = self._fields[(self._fields.index(self.field) + step) % len(self._fields)]
        elif self.field == "text":
            self._text.edit(event)
        elif self.field == "directory":
            self._edit_directory(event, key, step)
        elif key not in ("up", "down", "left", "right", "space"):
            return
        elif self.field == "agent":
            at = self._agents.index(self._agent) if self._agent in self._agents else -1
            self._agent = self._agents[(at + step) % len(self._agents)]
        else:
            self._worktree = not self._worktree

    def _edit_directory(self, event: events.Key | events.Paste, key: str, step: int) -> None:
        before, choices = self._directory.value, self._suggestions()
        if key in ("up", "down") and choices:
            at = choices.index(before) + step if before in choices else min(step, 0)
            self._directory = Prompt("", choices[at % len(choices)])
        elif self._directory.edit(event) and self._directory.value != before:
            self._narrowing = self._directory.value

    def _suggestions(self) -> list[str]:
        return [each for each in self._known if self._narrowing.casefold() in each.casefold()]

    def draw(self, console: Console, width: int, height: int) -> list[Strip]:
        strips = self._all_lines(console, width, height)
        # Where they do not all fit, the line that is being edited must be among those that do.
        edited = next((y for y, strip in enumerate(strips) if strip.text.startswith(" ▸")), 0)
        edited += self.field in ("text", "directory")
        return strips[max(0, edited + 1 - height) :]

    def _all_lines(self, console: Console, width: int, height: int) -> list[Strip]:
        below: list[Strip] = []
        if "directory" in self._fields:
            below += [self._heading("directory", "directory", width)]
            below += self._editor(self._directory, "directory", width, 3)
            below += self._suggestion_lines(width, height) if self.field == "directory" else []
            below += [line([], width)]
        if "agent" in self._fields:
            choices = [_choice(name, name == self._agent, "●○") for name in self._agents]
            if span_width(choices) > width - _LABEL_WIDTH:
                choices = [(f"  ‹ {self._agent} ›", theme.STRONG)]
            below += [self._heading("agent", "agent   ", width, choices)]
        if "worktree" in self._fields:
            choices = [_choice("fresh, on a new branch", self._worktree, "■□")]
            below += [self._heading("worktree", "worktree", width, choices)]
        note = Text(one_line(self.error or self.hint), theme.ERROR if self.error else theme.MUTED)
        below += [line([], width), *wrapped(console, note, width, indent=1)]
        if "text" not in self._fields:
            return below
        text = self._editor(self._text, "text", width, max(1, height - len(below) - 2))
        spare = max(0, min(max(1, 4 - len(text)), height - len(below) - len(text) - 1))
        return [
            self._heading("text", self._label, width),
            *text,
            *[line([], width)] * spare,
            *below,
        ]

    def _heading(self, field: Field, label: str, width: int, rest: Sequence[Span] = ()) -> Strip:
        is_current = field == self.field
        head = (
            f" ▸ {label}" if is_current else f"   {label}",
            theme.KEY if is_current else theme.MUTED,
        )
        return line([head, *rest], width)

    def _editor(self, prompt: Prompt, field: Field, width: int, height: int) -> list[Strip]:
        """The lines around the cursor."""
        room, reach = max(1, width - 4), width * height
        # Cut at a line's start where there is one, so that lines do not shift as the user types.
        cut = max(0, len(prompt.text) - 4 * reach)
        before = plain(
            prompt.text[prompt.text.find("\n", cut) + 1 or cut :] if cut else prompt.text
        )
        text, cursor = f"{before}{plain(prompt.tail[:reach])} ", len(before)
        starts = row_starts(text, room)
        top = max(0, bisect_right(starts, cursor) - height)
        strips = []
        for start, end in pairwise([*starts, len(text)][top : top + height + 1]):
            row, at = text[start:end].replace("\n", " "), cursor - start
            spans = [(row, theme.PLAIN)]
            if field == self.field and 0 <= at < len(row):
                spans = [(row[:at], theme.PLAIN), (row[at], _CURSOR), (row[at + 1 :], theme.PLAIN)]
            strips.append(line([("   ", theme.PLAIN), *spans], width))
        return strips

    def _suggestion_lines(self, width: int, height: int) -> list[Strip]:
        choices, value = self._suggestions(), self._directory.value
        count = max(1, min(SUGGESTIONS, height - 11))
        top = max(0, choices.index(value) + 1 - count) if value in choices else 0
        return [
            line(
                [(f"     {one_line(each)}", theme.ACCENT if each == value else theme.MUTED)], width
            )
            for each in choices[top : top + count]
        ]


def row_starts(text: str, room: int) -> list[int]:
    """Where each row starts. Rows break between words, and may end in a space past the `room`."""
    starts, word, used = [0], 0, 0
    for at, character in enumerate(text):
        size = 1 if character == "\n" else cell_len(character)
        if used + size > room + (character in " \n") and at > starts[-1]:
            fits = word > starts[-1] and cell_len(text[word:at]) + size <= room
            starts.append(word if fits else at)
            used = cell_len(text[starts[-1] : at])
        used += size
        if character == " ":
            word = at + 1
        elif character == "\n":
            starts.append(at + 1)
            used = 0
    return starts


def _choice(label: str, is_chosen: bool, marks: str) -> Span:
    return f"  {marks[not is_chosen]} {label}", theme.STRONG if is_chosen else theme.MUTED
