"""The names that a wave gives to its agents and their worktrees."""

import os
import re
from collections.abc import Iterable

from orbit.errors import OrbitError

# Everything that a wave puts in a working tree is under this folder.
FOLDER = ".git-paw"
MAX_AGENTS = 25


def is_agent_id(text: str) -> bool:
    return bool(re.fullmatch(r"supervisor|[a-z0-9][a-z0-9-]*[/-][a-z0-9][a-z0-9-]*", text))


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-").lower()


def agent_id(branch: str) -> str:
    """`Fix/DB_pool` is `fix-db-pool`, and `docs` is `agent-docs`."""
    name = slug(branch) or "unnamed"
    return name if "-" in name else f"agent-{name}"


def check_distinct(branches: Iterable[str]) -> None:
    """Refuse two branches whose agents would share an id, and so an inbox."""
    seen: dict[str, str] = {}
    for branch in branches:
        name = agent_id(branch)
        if seen.get(name) == branch:
            raise OrbitError(f"the branch {branch} would have two agents; name it once")
        if name in seen:
            raise OrbitError(
                f"the branches {seen[name]} and {branch} would share the agent id {name}; "
                "rename one"
            )
        seen[name] = branch


def worktree_path(repo_path: str, branch: str, placement: str) -> str:
    if placement == "child":
        name = re.sub(r"[^A-Za-z0-9._-]", "", branch.replace("/", "-"))
        # What is left of a branch such as "é.é" must not name another folder.
        return os.path.join(repo_path, FOLDER, "worktrees", name.strip(".") or agent_id(branch))
    return f"{repo_path}-{re.sub(r'[^A-Za-z0-9]', '-', branch)}"
