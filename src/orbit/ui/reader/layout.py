"""Turn one block of a conversation into screen lines, with a query's matches marked."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile
from typing import ClassVar, NamedTuple
from unicodedata import normalize

from markdown_it import MarkdownIt
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from orbit.sessions.pages import Block
from orbit.sessions.search.query import Query
from orbit.text import one_line, plain, plural
from orbit.ui import theme

MATCH = theme.MATCH + Style(dim=False)
CURRENT_MATCH = MATCH + Style(bgcolor="#ff8c42", bold=True)

# Tags, entities and link definitions stay as they were written, and an image is a link. Otherwise
# they would vanish, or become characters that `plain` has not seen.
_PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"])
_PARSER.disable(["entity", "reference", "image"])
_STYLES = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "table.header"), theme.STRONG),
    **dict.fromkeys(("block_quote", "hr", "table.border", "link_url"), theme.MUTED),
    **dict.fromkeys(("code", "link", "list", "item.number", "item.bullet"), theme.ACCENT),
    "code_block": theme.PLAIN,
}
_CONSOLE = Console(
    theme=Theme({f"markdown.{name}": style for name, style in _STYLES.items()}),
    markup=False,
    emoji=False,
    highlight=False,
)


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar = {}


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        yield Syntax(code, self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 2))


class _Table(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            # A long word would otherwise lose its end.
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(markdown.Markdown):
    elements: ClassVar = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "table_open": _Table,
        "fence": _Code,
        "code_block": _Code,
    }

    def __init__(self, text: str) -> None:
        # A link shows its address, so that its words cannot hide where it leads.
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(text)
        for token in (child for parent in self.parsed for child in parent.children or ()):
            # Agents break a line where they mean it to break.
            if token.type == "softbreak":
                token.type = "hardbreak"
            elif token.type == "text":
                token.content = plain(token.content)


class Laid(NamedTuple):
    lines: list[Text]
    # Each match, as the line, start and end of each of its parts.
    matches: list[list[tuple[int, int, int]]]


def lay_out(block: Block, width: int, query: Query | None) -> Laid:
    lines = [*([Text()] if block.opens else []), *_lines(block, max(8, width))]
    return Laid(lines, list(_matches(lines, query)) if query else [])


def _lines(block: Block, width: int) -> Iterator[Text]:
    text = normalize("NFC", plain(block.text))
    if block.tool:
        yield _call(block, width)
    elif block.kind == "markdown" and (lines := _rendered(text, width)):
        yield from lines
    else:
        yield from Text(text).wrap(_CONSOLE, width, overflow="fold")


def _rendered(text: str, width: int) -> list[Text] | None:
    """None if words would be lost: those of a row with a `|` too many, say, or of a table or a
    nested list that has no room."""
    document = _Markdown(text)
    options = _CONSOLE.options.update(width=width, overflow="fold")
    rows = _CONSOLE.render_lines(document, options, pad=False)
    lines = [
        Text.assemble(*((part.text, part.style or "") for part in segments))
        # Rich puts an empty line above a list or a table even when nothing comes before it.
        for segments in dropwhile(lambda row: not Segment.get_line_length(row), rows)
    ]
    # A fence's language is not meant to be shown.
    shown = [*(line.plain for line in lines), *(token.info for token in document.parsed)]
    lost = Counter(text) - Counter("".join(shown))
    return None if any(map(str.isalpha, lost)) else lines


def _call(block: Block, width: int) -> Text:
    tool = block.tool
    assert tool is not None
    size = plural(tool.lines, "line") if tool.lines else ""
    note = ("  failed", theme.ERROR) if tool.failed else (size and f"  {size}", theme.MUTED)
    subject = normalize("NFC", one_line(tool.subject, width))
    call = Text.assemble((one_line(tool.name, 40), theme.ACCENT), " ", (subject, theme.MUTED))
    call.truncate(max(1, width - len(note[0])), overflow="ellipsis")
    return call.append(*note)


def _matches(lines: list[Text], query: Query) -> Iterator[list[tuple[int, int, int]]]:
    """Found in the lines as they are shown, where a match may be wrapped at any point."""
    places, folded = [], []
    for row, text in enumerate(lines):
        for column, character in enumerate(text.plain.rstrip() + "\n"):
            folded.append(character.casefold())
            places += [(row, column)] * len(folded[-1])
    words = plain(query.text).casefold().split()
    pattern = r"\s+".join(r"(?:\n *)?".join(map(re.escape, word)) for word in words)
    edges = r"(?<!\S)" * query.text[0].isspace(), r"(?!\S)" * query.text[-1].isspace()
    for match in re.finditer(pattern.join(edges), "".join(folded)):
        (first, start), (last, end) = places[match.start()], places[match.end() - 1]
        yield [
            (row, start if row == first else 0, end + 1 if row == last else len(lines[row]))
            for row in range(first, last + 1)
        ]
