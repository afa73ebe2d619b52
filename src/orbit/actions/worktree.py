"""Give a new session a worktree of its own, so that it cannot collide with another."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from orbit import paths
from orbit.actions.kill import close_pane
from orbit.actions.ready import Exited
from orbit.errors import OrbitError
from orbit.git import branches, removal, worktrees
from orbit.git.layout import checkout_around
from orbit.git.run import attempt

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


@contextmanager
def starting_in_worktree(inside: str, pane: str) -> Iterator[None]:
    """Wrap the wait for an agent that `pane` is starting in a fresh worktree.

    If the agent never ran, the pane, the worktree and its branch go. Other errors name it.
    """
    checkout = checkout_around(inside)
    top = checkout.top if checkout else inside
    branch, base = branches.current(top), branches.commit_of(top, "HEAD")
    try:
        yield
    except OrbitError as error:
        # A wrapper script can end with the same code after doing some work.
        is_untouched = branches.commit_of(top, "HEAD") == base and not worktrees.uncommitted(top)
        if not (isinstance(error, Exited) and error.never_ran and branch and is_untouched):
            raise OrbitError(f"{error}; its worktree stays at {paths.tilde(top)}") from None
        main = worktrees.main_checkout(top).top
        close_pane(pane)
        removal.discard_unused(main, top)
        attempt(main, "branch", "--delete", "--force", "--", branch)
        raise
