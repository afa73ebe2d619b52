"""Superpowers: each plan with a step still open. Its tasks run in order, so one agent takes all."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from orbit.wave.names import slug
from orbit.wave.specs import documents
from orbit.wave.specs.documents import Block, Unit

FOLDERS = ("docs/superpowers/plans",)


def units(folder: str, prefix: str) -> Iterator[Unit]:
    for path in documents.markdown_files(folder):
        plan = documents.read(path, folder)
        tasks = dropwhile(lambda block: not _opens_task(block), plan.blocks())
        if any(block.open_task for block in tasks):
            name = documents.stem(path)
            yield Unit(name, f"plan/{slug(name) or 'unnamed'}", plan.body, path)


def _opens_task(block: Block) -> bool:
    return block.heading > 1 and bool(re.match(r"\W*Task\s+\w", block.text, re.I))
