"""A screen that shows a patch: first its files, then each one's changes."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.style import Style
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.screen import ModalScreen
from textual.strip import Strip

from orbit import paths
from orbit.git.changes import Changes
from orbit.text import one_line, plain, plural
from orbit.ui import theme
from orbit.ui.widgets.lines import LinesWidget, Span, line

ADDED, REMOVED = Style(color=theme.FINISHED_COLOUR), theme.ERROR
_STYLES = {"+": ADDED, "-": REMOVED, "@": theme.ACCENT, "\\": theme.MUTED}
_NOTES = ("new file", "deleted file", "rename from", "Binary files", "new mode")


class Page(NamedTuple):
    lines: list[list[Span]]
    # The line at which each file's changes start.
    starts: list[int]


def lay_out(changes: Changes) -> Page:
    files = list(_files(changes.patch.decode(errors="replace")))
    if not files:
        return Page([[("No changes.", theme.MUTED)]], [])
    lines: list[list[Span]] = [[(plural(len(files), "file"), theme.STRONG)]]
    for name, _, body in files:
        added, removed = (sum(text.startswith(sign) for text in body) for sign in "+-")
        counts = [(f"{f'+{added}':>6}", ADDED), (f"{f'-{removed}':>6}", REMOVED)]
        lines.append([*counts, (f"  {name}", theme.PLAIN)])
    starts = []
    for name, note, body in files:
        starts.append(len(lines) + 1)
        lines += [[], [(f"▸ {name}", theme.KEY), (f"  {note}", theme.MUTED)]]
        lines += ([(text, _STYLES.get(text[:1], theme.PLAIN))] for text in body)
    if changes.is_cut:
        lines.insert(0, [("The patch is too large to show whole.", theme.ATTENTION)])
        starts = [start + 1 for start in starts]
    return Page(lines, starts)


def _files(patch: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each file's name, what happened to it, and the lines of its hunks."""
    for part in f"\n{patch}".split("\ndiff --git ")[1:]:
        head, mark, hunks = part.partition("\n@@")
        first, *facts = head.split("\n")
        renamed = next(
            (f.removeprefix("rename to ") for f in facts if f.startswith("rename to ")), None
        )
        # The line names the file twice, as `a/NAME b/NAME`, and NAME may hold anything.
        name = renamed or first[len(first) // 2 + 1 :].replace("b/", "", 1)
        notes = [fact for fact in facts if fact.startswith(_NOTES)]
        note = ", ".join(
            "binary or large" if n.startswith("Binary") else n.partition(" mode 1")[0]
            for n in notes
        )
        yield name, note, f"@@{hunks}".rstrip("\n").split("\n") if mark else []


class PatchView(LinesWidget):
    DEFAULT_CSS = "PatchView { height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self.page = Page([[("Reading…", theme.MUTED)]], [])
        self.top = self.left = 0

    def draw(self, width: int, height: int) -> list[Strip]:
        self.top = max(0, min(self.top, len(self.page.lines) - 1))
        return [
            line(
                [(" ", theme.PLAIN), *(self._visible(span, width, len(spans)) for span in spans)],
                width,
            )
            for spans in self.page.lines[self.top : self.top + height]
        ]

    def _visible(self, span: Span, width: int, among: int) -> Span:
        text, left = span[0].removesuffix("\r"), self.left if among == 1 else 0
        return plain(text[: left + width])[left:], span[1]

    def move(self, down: int = 0, right: int = 0) -> None:
        last = max(self.top, len(self.page.lines) - self.size.height)
        self.top, self.left = min(self.top + down, last), max(0, self.left + right)
        self.redraw()

    def next_file(self, forwards: bool) -> None:
        later = [start for start in self.page.starts if start > self.top]
        earlier = [start for start in self.page.starts if start < self.top]
        self.top = min(later, default=self.top) if forwards else max(earlier, default=0)
        self.redraw()


class DiffScreen(ModalScreen[None]):
    DEFAULT_CSS = "DiffScreen { background: ansi_default; }"

    def __init__(self) -> None:
        super().__init__()
        self.view = PatchView()
        self._panel = Container(self.view, classes="panel lit")
        self._panel.border_title = "CHANGES"
        self._panel.border_subtitle = "↑↓←→ scroll · n N file · m commits on/off · esc close"

    def compose(self) -> ComposeResult:
        yield self._panel

    def show(self, changes: Changes, page: Page) -> None:
        title = f"CHANGES · {paths.tilde(changes.top)} · {changes.since}"
        self._panel.border_title = Content(one_line(title))
        self.view.page, self.view.top = page, 0
        self.view.redraw()
