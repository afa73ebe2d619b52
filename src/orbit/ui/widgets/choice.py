"""A question with a key for each answer."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.strip import Strip

from orbit.text import one_line, plain
from orbit.ui import theme
from orbit.ui.input.app import TerminalApp
from orbit.ui.widgets.lines import LinesWidget, line, wrapped

_LABELS = {"enter": "⏎", "escape": "esc"}
_MOST_CHARS = 1500


class Option(NamedTuple):
    # As Textual names it: a letter, or "enter".
    key: str
    label: str
    act: Callable[[], object]


class _Question(LinesWidget):
    DEFAULT_CSS = "_Question { height: auto; }"

    def __init__(self, text: str, answers: list[tuple[str, str]]) -> None:
        super().__init__()
        self._text, self._answers = Text(plain(text[:_MOST_CHARS])), answers

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width, viewport.height - 2))

    def draw(self, width: int, height: int) -> list[Strip]:
        answers = [
            line([(f" {_LABELS.get(key, key):>3}  ", theme.KEY), (label, theme.PLAIN)], width)
            for key, label in self._answers
        ]
        text = wrapped(self.app.console, self._text, width, indent=1)
        return [*text[: max(1, height - len(answers) - 1)], line([], width), *answers]


class Choice(ModalScreen[None]):
    DEFAULT_CSS = """
    Choice { align: center middle; background: transparent; }
    Choice > Container { width: 72; max-width: 100%; height: auto; background: ansi_default; }
    """

    def __init__(self, title: str, question: _Question) -> None:
        super().__init__()
        self._box = Container(question, classes="panel lit")
        self._box.border_title = Content(one_line(title).upper())

    def compose(self) -> ComposeResult:
        yield self._box


def choose(
    app: TerminalApp[Any],
    title: str,
    text: str,
    options: Sequence[Option],
    cancelled: Callable[[], object] = lambda: None,
) -> None:
    """Ask, and call the answer's `act` on the event loop. Esc cancels; other keys do nothing."""
    answers = [(option.key, one_line(option.label)) for option in options]
    cancels = ["escape", "ctrl+c", *(["n"] if "y" in dict(answers) else [])]
    acts = dict.fromkeys(cancels, cancelled) | {option.key: option.act for option in options}
    answers.append(("escape", "cancel" if options else "close"))
    earlier = app.grab

    def take(event: events.Event) -> bool:
        if isinstance(event, events.Key) and event.key in acts:
            app.grab = earlier
            app.pop_screen()
            acts[event.key]()
        return True

    app.grab = take
    app.push_screen(Choice(title, _Question(text, answers)))
