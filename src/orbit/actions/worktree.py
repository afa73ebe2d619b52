"""Give a new session a worktree of its own, so that it cannot collide with another."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from orbit import paths
from orbit.errors import OrbitError
from orbit.git import branches, removal, worktrees
from orbit.git.layout import checkout_around

NAME_WORDS = 4


@contextmanager
def fresh_worktree(directory: str, task: str) -> Iterator[str]:
    """The place that matches `directory` in a new worktree, beside its repository.

    The branch is named after the task, and starts at the commit that `directory` is on. If the
    body fails, no agent has been let in, and both are removed again.
    """
    here = checkout_around(directory)
    if here is None:
        raise OrbitError(
            f"{paths.tilde(directory)} is not in a git repository, so has no worktrees"
        )
    if not branches.commit_of(here.top, "HEAD"):
        raise OrbitError("the repository has no commit to start a worktree from; commit first")
    main = worktrees.main_checkout(here.top).top
    words = re.findall(r"(?<![@\w])[a-z0-9]+", task[:400].lower())
    stem = "-".join(words[:NAME_WORDS])[:40].rstrip("-") or "session"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    name = next(
        name
        for name in names
        if not os.path.lexists(f"{main}-{name}") and not branches.tip(main, f"orbit/{name}")
    )
    checkout = worktrees.create(here.top, f"{main}-{name}", f"orbit/{name}")
    inside = os.path.join(checkout.top, os.path.relpath(os.path.realpath(directory), here.top))
    try:
        yield os.path.normpath(inside) if os.path.isdir(inside) else checkout.top
    except (OrbitError, OSError):
        with suppress(OrbitError):
            removal.discard_unused(main, checkout.top)
            branches.delete_if_unused(here.top, f"orbit/{name}")
        raise
