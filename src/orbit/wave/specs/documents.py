"""Read a spec file as Markdown, so that an example in a code block never counts as a task."""

import os
import re
import textwrap
import unicodedata
from typing import NamedTuple

import yaml
from markdown_it import MarkdownIt

from orbit.errors import OrbitError
from orbit.files import names_in, open_regular
from orbit.text import one_line

MAX_BYTES = 1 << 20
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.M)
_SETTING = re.compile(r"^[ \t{\"']*[\w-]+[\"' \t]*:", re.M)
_CHECKBOX = re.compile(r"\[([ xX]?)\]\s+(.*)", re.DOTALL)


class Unit(NamedTuple):
    """One agent's work."""

    id: str
    branch: str
    text: str
    # The file or folder that it comes from.
    source: str
    cli: str = ""
    owned_files: tuple[str, ...] = ()
    # The name that selects it together with its siblings.
    feature: str = ""


class Block(NamedTuple):
    """A heading, a list item or a paragraph."""

    text: str
    # 1 to 6 for a heading, otherwise 0.
    heading: int = 0
    in_list: bool = False

    @property
    def open_task(self) -> str | None:
        """What follows an unticked box."""
        box = _CHECKBOX.fullmatch(self.text) if self.in_list else None
        return box[2] if box and not box[1].strip() else None


class Document(NamedTuple):
    path: str
    front_matter: str
    body: str

    def setting(self, key: str) -> str:
        """A value in the front matter. Only its own entry has to be YAML: a title often is not."""
        text = textwrap.dedent(_as_typed(self.front_matter).expandtabs())
        entries = re.split(r"\n(?=[\w\"'#])", text)
        if not (own := [entry for entry in entries if re.match(rf"[^\w#]*{key}\b", entry)]):
            return ""
        try:
            # This loader keeps every value as text, so a branch may be called 007 or no.
            settings = yaml.load(own[-1], yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            raise OrbitError(f"{self.path}: `{one_line(own[-1], 100)}` is not valid YAML") from None
        value = settings.get(key, "") if isinstance(settings, dict) else None
        if not isinstance(value, str):
            raise OrbitError(f"{self.path}: the front matter must have a line `{key}: VALUE`")
        return value.strip()

    def blocks(self) -> list[Block]:
        tokens = MarkdownIt().disable("inline").parse(_as_typed(self.body))
        blocks, depth = [], 0
        for index, token in enumerate(tokens):
            depth += token.nesting if token.tag == "li" else 0
            if token.type == "inline":
                opener = tokens[index - 1]
                level = int(opener.tag[1]) if opener.type == "heading_open" else 0
                blocks.append(Block(token.content.strip(), level, depth > 0))
        return blocks


def _as_typed(text: str) -> str:
    """Option+Space after `##` or `-` looks like a space, and an accent has two encodings."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def read(path: str, within: str) -> Document:
    """`within` is the specs folder: a link must not put a file from elsewhere in a prompt."""
    if not os.path.realpath(path).startswith(os.path.join(os.path.realpath(within), "")):
        raise OrbitError(f"{path} is a link that leaves the specs folder; copy the file instead")
    with open_regular(path) as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise OrbitError(f"{path} is over 1 MiB, too large to be a spec")
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise OrbitError(f"{path} is not UTF-8 text; save it as UTF-8")
    # With no setting between them, the two lines of dashes are rules in the text.
    if (front := _FRONT_MATTER.match(text)) and _SETTING.search(front[1]):
        return Document(path, front[1], text[front.end() :].strip())
    return Document(path, "", text.strip())


def entries(folder: str) -> list[str]:
    """The paths in a folder, in order, less the hidden ones that editors and macOS leave."""
    return [os.path.join(folder, name) for name in sorted(names_in(folder)) if name[0] != "."]


def markdown_files(folder: str) -> list[str]:
    return [
        path for path in entries(folder) if path.lower().endswith(".md") and os.path.isfile(path)
    ]


def stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def quoted(paths: list[str], within: str) -> str:
    """The files that exist, one after another, each under its name."""
    return "\n\n".join(
        f"## {os.path.relpath(path, within)}\n\n{read(path, within).body}"
        for path in paths
        if os.path.isfile(path)
    )
