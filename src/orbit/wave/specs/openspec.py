"""OpenSpec: each change that has a task list and is not archived."""

import os
import re
from collections.abc import Iterator
from glob import glob
from itertools import takewhile

from orbit.wave.specs import documents
from orbit.wave.specs.documents import Block, Unit

FOLDERS = ("openspec/changes", "specs")
# A long line is wrapped, so it runs on until another label opens a line.
_OWNED = re.compile(
    r"^[*_]*(?:files owned|owned files)[*_]*(?::[*_]*(.*(?:\n(?![*_]*[\w ]+[*_]*:).*)*)|$)",
    re.I | re.M,
)


def units(folder: str, prefix: str) -> Iterator[Unit]:
    for change in documents.entries(folder):
        name, path = os.path.basename(change), os.path.join(change, "tasks.md")
        if name == "archive" or not os.path.isfile(path):
            continue
        tasks = documents.read(path, folder)
        deltas = sorted(glob("specs/**/spec.md", root_dir=change, recursive=True))
        parts = ["proposal.md", "design.md", "tasks.md", *deltas]
        text = documents.quoted([os.path.join(change, part) for part in parts], folder)
        owned = _owned_files(tasks.blocks())
        yield Unit(name, prefix + name, text, change, tasks.setting("paw_cli"), owned)


def _owned_files(blocks: list[Block]) -> tuple[str, ...]:
    """The paths after "Files owned:", on its line or in the list below it."""
    for index, block in enumerate(blocks):
        if not (label := _OWNED.search(block.text)):
            continue
        if rest := (label[1] or "").strip():
            return tuple(re.findall(r"`([^`]+)`", rest) or re.findall(r"[^,\s]+", rest))
        items = takewhile(_is_plain_item, blocks[index + 1 :])
        return tuple(_path_in(item.text) for item in items)
    return ()


def _is_plain_item(block: Block) -> bool:
    # Markdown joins a task list that follows to the list of files.
    return block.in_list and not re.match(r"\[[ xX]?\]\s", block.text)


def _path_in(item: str) -> str:
    code = re.search(r"`([^`]+)`", item)
    return code[1] if code else re.split(r"\s+[-–—(]|\n", item)[0].strip()
