"""The parts of a file that an intent claims."""

import os
import re
from collections.abc import Collection, Sequence

from orbit.errors import UsageError
from orbit.records.rosters import Json, Worktree


def describe(region: Json) -> str:
    if region["kind"] == "range":
        return f"range {region['start_line']}-{region['end_line']}"
    return f"{region['kind']} {_name(region)}"


def parse(word: str) -> tuple[str, Json]:
    """The path and the region in `src/cart.py#function=total` or `README.md#range=3-9`."""
    found = re.fullmatch(r"(.+?)#(?:(function|class|block)=(.+)|range=(\d{1,9})-(\d{1,9}))", word)
    if not found:
        raise UsageError(
            f"{word!r} is no region; write PATH#function=NAME, PATH#class=NAME, "
            "PATH#block=ANCHOR or PATH#range=START-END"
        )
    path, kind, name, start, end = found.groups()
    if kind:
        return path, {"kind": kind, "anchor" if kind == "block" else "name": name}
    return path, {"kind": "range", "start_line": int(start), "end_line": int(end)}


def claims(paths: Sequence[str], regions: Sequence[str]) -> list[str | Json]:
    """An intent's `files`. A file that only a region names is claimed too."""
    by_path: dict[str, list[Json]] = {path: [] for path in paths}
    for path, region in map(parse, regions):
        by_path.setdefault(path, []).append(region)
    return [{"path": path, "regions": found} if found else path for path, found in by_path.items()]


def as_git_spells(path: str, worktrees: Collection[Worktree]) -> str:
    """From the top of its worktree. Agents' own tools take absolute paths, so they give those."""
    path = os.path.normpath(path.strip())
    tops = (f"{one.path}/" for one in worktrees if path.startswith(f"{one.path}/"))
    return path.removeprefix(max(tops, key=len, default=""))


def by_path(
    files: Sequence[str | Json], worktrees: Collection[Worktree]
) -> dict[str, Sequence[Json]]:
    """An intent's regions for each path. One claim on a whole file outweighs the others."""
    merged: dict[str, list[Json]] = {}
    whole = set()
    for claim in files:
        path, regions = (
            (claim, None) if isinstance(claim, str) else (claim["path"], claim.get("regions"))
        )
        path = as_git_spells(path, worktrees)
        merged.setdefault(path, []).extend(regions or ())
        if not regions:
            whole.add(path)
    return {path: [] if path in whole else regions for path, regions in merged.items()}


def _name(region: Json) -> str:
    return str(region["anchor" if region["kind"] == "block" else "name"])


def _normal(region: Json) -> str:
    """Agents write one function as `def load_user`, `load_user()` and `Load-User`."""
    name = _name(region).strip().lower().removesuffix("()")
    name = re.sub(r"^(?:function|class|def|fn)[ \t_-]", "", name)
    return re.sub(r"[ \t_-]+", " ", name).strip(" ")


def _split(regions: Sequence[Json]) -> tuple[list[list[int]], set[str]]:
    spans = [sorted((r["start_line"], r["end_line"])) for r in regions if r["kind"] == "range"]
    return spans, {_normal(region) for region in regions if region["kind"] != "range"}


def incomparable(ours: Sequence[Json], theirs: Sequence[Json]) -> bool:
    """One side gives lines and the other a name, so nobody can tell whether they meet."""
    (our_spans, our_names), (their_spans, their_names) = _split(ours), _split(theirs)
    return bool((our_spans and their_names) or (our_names and their_spans))


def meet(ours: Sequence[Json], theirs: Sequence[Json]) -> bool:
    """Whether two claims on one file may touch the same lines. No regions is the whole file."""
    if not ours or not theirs or incomparable(ours, theirs):
        return True
    (our_spans, our_names), (their_spans, their_names) = _split(ours), _split(theirs)
    overlaps = (a[0] <= b[1] and b[0] <= a[1] for a in our_spans for b in their_spans)
    return bool(our_names & their_names) or any(overlaps)
