"""Spec Kit: each feature's first unfinished phase.

Every task marked `[P]` can run in parallel, so each gets an agent. One more takes the rest.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from orbit.wave.names import slug
from orbit.wave.specs import documents
from orbit.wave.specs.documents import Block, Unit

FOLDERS = (".specify/specs", "specs")
_PHASE = re.compile(r"\W*(?:Final\s+)?Phase\b\s*([^\W_]*(?:\.\d+)*)[\W_]*(.*)", re.I)
_TASK = re.compile(r"[*_`\[]*(T\d+[a-z]?)\b[*_`\]:]*\s*((?:\[\w+\][*_]*\s*)*)(.*)", re.DOTALL)


class Phase(NamedTuple):
    heading: str
    number: str
    name: str


def units(folder: str, prefix: str) -> Iterator[Unit]:
    found = [unit for feature in documents.entries(folder) for unit in _feature(feature, folder)]
    uses = Counter(unit.branch for unit in found)
    for unit in found:
        # Features that grew from one template often open with the same task.
        shared = uses[unit.branch] > 1
        yield unit._replace(branch=f"{unit.branch}-{slug(unit.feature)}") if shared else unit


def _feature(path: str, folder: str) -> Iterator[Unit]:
    task_list = os.path.join(path, "tasks.md")
    if not os.path.isfile(task_list):
        return
    phase, tasks = _first_open_phase(documents.read(task_list, folder).blocks())
    if not phase:
        return
    feature = os.path.basename(path)
    checklists = documents.markdown_files(os.path.join(path, "checklists"))
    context = documents.quoted([f"{path}/spec.md", f"{path}/plan.md", *checklists], folder)

    def unit(name: str, branch: str, mine: list[re.Match[str]]) -> Unit:
        lines = "\n".join(f"- [ ] {task[0]}" for task in mine)
        text = (
            f"Do these tasks of {feature}, {phase.heading}. Its tasks.md may say more below each. "
            f"Tick these there, and no others.\n\n{lines}\n\n{context}"
        )
        return Unit(f"{feature}-{name}", branch, text.strip(), path, feature=feature)

    for task in tasks:
        if "[P]" in task[2]:
            yield unit(task[1], f"task/{_short_slug(f'{task[1]} {task[3]}')}", [task])
    if serial := [task for task in tasks if "[P]" not in task[2]]:
        branch = f"phase/{slug(feature)}-{_short_slug(phase.name) or slug(phase.number)}"
        yield unit(f"phase-{phase.number}", branch, serial)


def _phases(blocks: list[Block]) -> dict[int, Phase]:
    """By the index of its heading. Where none says "Phase", as in a translation, all `##` count."""
    # The title of the file may mention a phase too.
    headings = {index: block for index, block in enumerate(blocks) if block.heading > 1}
    named = {
        index: Phase(block.text, found[1] or "final", found[2])
        for index, block in headings.items()
        if (found := _PHASE.fullmatch(block.text))
    }
    sections = (index for index, block in headings.items() if block.heading == 2)
    return named or {
        index: Phase(blocks[index].text, str(number), blocks[index].text)
        for number, index in enumerate(sections, 1)
    }


def _first_open_phase(blocks: list[Block]) -> tuple[Phase | None, list[re.Match[str]]]:
    for index, phase in _phases(blocks).items():
        found = (_TASK.fullmatch(block.open_task or "") for block in _section(blocks, index))
        if tasks := [task for task in found if task]:
            return phase, tasks
    return None, []


def _section(blocks: list[Block], index: int) -> Iterator[Block]:
    level = blocks[index].heading
    return takewhile(lambda block: not 0 < block.heading <= level, blocks[index + 1 :])


def _short_slug(text: str) -> str:
    """A task's description can run to a paragraph."""
    whole = slug(text)
    return whole if len(whole) <= 45 else whole[:46].rpartition("-")[0] or whole[:45]
