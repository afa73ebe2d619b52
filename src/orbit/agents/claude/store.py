"""Claude Code's store: `projects/<slug>/<id>.jsonl`, with subagents in a folder beside it."""

import os
from collections.abc import Iterator

from orbit.agents.contract.store import Walk, folder_from


def root() -> str:
    return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")


def resume_command(session_id: str) -> tuple[str, ...]:
    return "claude", "--resume", session_id


def discover(walk: Walk) -> Iterator[str]:
    projects = f"{root()}/projects"
    for slug in walk.names(projects, watch=True):
        folder = f"{projects}/{slug}"
        for name in walk.names(folder, watch=True):
            if name.endswith(".jsonl"):
                yield f"{folder}/{name}"
            else:
                yield from subagent_files(f"{folder}/{name}/subagents", walk)


def subagent_files(folder: str, walk: Walk) -> Iterator[str]:
    for name in walk.names(folder):
        if name.startswith("agent-"):
            if name.endswith(".jsonl"):
                yield f"{folder}/{name}"
        elif name != "model-calls" and "." not in name:
            yield from subagent_files(f"{folder}/{name}", walk)


def transcript_of(session_id: str, cwd: str) -> str:
    """Where a session's transcript is, or will be after its first prompt."""
    projects = f"{root()}/projects"
    slug = "".join(c if c.isascii() and c.isalnum() else "-" for c in cwd)
    expected = f"{projects}/{slug}/{session_id}.jsonl"
    if os.path.exists(expected):
        return expected
    # A session resumed from elsewhere stays under its first slug, and a long slug is hashed.
    others = (f"{projects}/{other}/{session_id}.jsonl" for other in Walk().names(projects))
    return next(filter(os.path.exists, others), expected)
