"""A screen that shows a patch: first its files, then each one's changes."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from rich.style import Style
from textual import events
from textual.content import Content
from textual.strip import Strip

from orbit import paths
from orbit.actions.changes import changes_of
from orbit.errors import OrbitError
from orbit.git.changes import Changes
from orbit.model import Session
from orbit.text import one_line, plain, plural
from orbit.ui import theme
from orbit.ui.sessions.overlay import Overlay
from orbit.ui.widgets.lines import LinesWidget, Span, line

if TYPE_CHECKING:
    from orbit.ui.sessions.app import Dashboard

SIDE_STEP = 20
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
        self.top, self.left = max(0, min(self.top + down, last)), max(0, self.left + right)
        self.redraw()

    def next_file(self, forwards: bool) -> None:
        later = [start for start in self.page.starts if start > self.top]
        earlier = [start for start in self.page.starts if start < self.top]
        self.top = min(later, default=self.top) if forwards else max(earlier, default=0)
        self.redraw()


class DiffScreen(Overlay):
    def __init__(self, dashboard: "Dashboard", session: Session) -> None:
        self._view = view = PatchView()
        super().__init__(dashboard, view)
        self._session, self._uncommitted_only = session, False
        self.panel.border_title = "CHANGES"
        self.footer.hints = [("↑ ↓ ← →", "scroll"), ("n N", "file"), ("m", "commits on or off")]
        self._by_key: dict[str, Callable[[], None]] = {
            "n": lambda: view.next_file(forwards=True),
            "N": lambda: view.next_file(forwards=False),
            "m": self._switch_base,
            "space": lambda: view.move(view.size.height),
            "left": lambda: view.move(right=-SIDE_STEP),
            "right": lambda: view.move(right=SIDE_STEP),
        }

    def open(self) -> None:
        super().open()
        self._load()

    def take(self, event: events.Key | events.Paste) -> None:
        if not isinstance(event, events.Key):
            return
        action = self.dashboard.keymap.action_for(event.key, event.character)
        if event.key in self._by_key:
            self._by_key[event.key]()
        elif action == "refresh":
            self._load()
        elif action in ("back", "quit", "diff"):
            self.close()
        else:
            self.scroll_by_key(action, self._view.size.height)

    def scroll_lines(self, count: int) -> None:
        self._view.move(count)

    def _switch_base(self) -> None:
        self._uncommitted_only = not self._uncommitted_only
        self._load()

    def _load(self) -> None:
        only = self._uncommitted_only

        def read() -> tuple[Changes, Page]:
            changes = changes_of(self._session, only)
            return changes, lay_out(changes)

        def show(found: tuple[Changes, Page]) -> None:
            # The patch of the base that was left may be the slower one to come.
            if self.is_open and only == self._uncommitted_only:
                changes, self._view.page = found
                title = f"CHANGES · {paths.tilde(changes.top)} · {changes.since}"
                self.panel.border_title, self._view.top = Content(one_line(title)), 0
                self._view.redraw()

        self.dashboard.background(read, show, self._fail)

    def _fail(self, error: OrbitError) -> None:
        if self.is_open:
            self.close()
        self.dashboard.say(str(error), "error")
