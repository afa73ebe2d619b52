"""Write a wave's files under `.git-paw/`, unseen by `git status`, and take them away again."""

import contextlib
import json
import os
import re
import shlex
import sys

from orbit.errors import OrbitError
from orbit.files import open_regular, write_atomic
from orbit.git import ignoring
from orbit.git.layout import Checkout
from orbit.git.run import listing
from orbit.records.waves import Receipt
from orbit.wave.config.settings import WaveConfig
from orbit.wave.kit import texts
from orbit.wave.kit.texts import BRIEF, BROKER_SCRIPT, SKILL, SWEEP_SCRIPT
from orbit.wave.names import FOLDER

CONFIG = f"{FOLDER}/config.toml"
IN_WORKTREE = (BRIEF, BROKER_SCRIPT)
# config.toml is not among them: it is the team's to commit.
_IGNORED = (
    *(BRIEF, BROKER_SCRIPT, SWEEP_SCRIPT, SKILL),
    *(f"{FOLDER}/{name}" for name in ("sessions/", "worktrees/", "session-learnings.md")),
)
_SECTION = re.compile(rb"<!-- git-paw:start\b.*?<!-- git-paw:end -->(?:\r?\n)?", re.DOTALL)


def wave_command(*words: str) -> list[str]:
    """Runs this same orbit. Without -P, a repository's own modules could stand in for it."""
    return [sys.executable, "-P", "-m", "orbit.cli.wave", *words]


def _script(verb: str) -> str:
    return f'#!/bin/sh\nexec {shlex.join(wave_command(verb))} "$@"\n'


def _discovery_file(receipt: Receipt) -> str:
    return f"{FOLDER}/sessions/{receipt.session_name}.json"


def hide(repo: Checkout) -> None:
    ignoring.exclude(repo, [f"/{name}" for name in _IGNORED])


def check_not_linked(top: str, name: str) -> None:
    """A repository can hold a link that would lead a write anywhere."""
    path = os.path.join(top, name)
    if os.path.realpath(path) != path:
        raise OrbitError(f"{path} is reached through a symbolic link; replace the link")


def _tracked(top: str) -> list[str]:
    return listing(top, "ls-files", "-z", "--", FOLDER)


def _write(top: str, contents: dict[str, str]) -> list[str]:
    """Returns a warning for each file that is tracked, and so is left as it is."""
    tracked = contents.keys() & _tracked(top)
    for name in contents.keys() - tracked:
        check_not_linked(top, name)
        data = contents[name].encode(errors="surrogateescape")
        write_atomic(os.path.join(top, name), data, 0o700 if name.endswith(".sh") else 0o600)
    return [f"{name} is tracked, so orbit's own is not written; `git rm` it" for name in tracked]


def _project_rules(repo_path: str) -> str:
    """The root AGENTS.md, less the pointer that `init` added."""
    path = os.path.realpath(os.path.join(repo_path, "AGENTS.md"))
    if not path.startswith(f"{repo_path}/") or not os.path.isfile(path):
        return ""
    with open_regular(path) as file:
        return _SECTION.sub(b"", file.read(1 << 20)).decode("utf-8-sig", errors="replace")


def write_tools(repo_path: str, config: WaveConfig) -> list[str]:
    """What the main working tree needs, whatever the wave."""
    scripts = {BROKER_SCRIPT: _script("agent"), SWEEP_SCRIPT: _script("sweep")}
    return _write(repo_path, {**scripts, SKILL: texts.skill(config.supervisor)})


def write_all(receipt: Receipt, config: WaveConfig, driven: bool) -> list[str]:
    """Bring every file up to date with the receipt. Returns warnings."""
    warnings = write_tools(receipt.repo_path, config) + write_root_brief(receipt, driven)
    rules = _project_rules(receipt.repo_path)
    for member in receipt.worktrees:
        if os.path.isdir(member.worktree_path):
            brief = texts.agent_brief(receipt, member, rules)
            contents = {BRIEF: brief, BROKER_SCRIPT: _script("agent")}
            warnings += _write(member.worktree_path, contents)
    return sorted(set(warnings))


def write_root_brief(receipt: Receipt, driven: bool) -> list[str]:
    if receipt.mode != "supervisor":
        return []
    return _write(receipt.repo_path, {BRIEF: texts.orchestrator_brief(receipt, driven)})


def write_discovery(receipt: Receipt) -> None:
    """For other tools. It holds no secret."""
    first = 1 if receipt.dashboard_pane else 0
    agents = [
        {
            "branch_id": member.agent_id,
            "worktree_path": member.worktree_path,
            "cli": member.cli,
            "pane_index": index,
        }
        for index, member in enumerate(receipt.worktrees, first)
    ]
    document = {"version": 1, "session_name": receipt.session_name, "agents": agents}
    _write(receipt.repo_path, {_discovery_file(receipt): json.dumps(document, indent=1)})


def write_config(repo_path: str) -> bool:
    """Says whether there was none."""
    if os.path.lexists(path := os.path.join(repo_path, CONFIG)):
        return False
    check_not_linked(repo_path, CONFIG)
    write_atomic(path, texts.template("config.toml").encode(), 0o644)
    return True


def write_pointer(repo_path: str) -> None:
    """Put a marked section in the root AGENTS.md, and change no other byte of it."""
    path = os.path.realpath(os.path.join(repo_path, "AGENTS.md"))
    if not path.startswith(f"{repo_path}/"):
        raise OrbitError(f"AGENTS.md is a link to {path}, outside the repository; replace the link")
    with open(path, "a+b") as file:
        file.seek(0)
        text = file.read()
        if not _SECTION.search(text):
            gap = "" if not text else "\n" if text.endswith(b"\n") else "\n\n"
            section = (gap + texts.marked(texts.POINTER)).encode()
            file.write(section.replace(b"\n", b"\r\n") if b"\r\n" in text else section)


def clear(top: str, names: tuple[str, ...]) -> None:
    """Delete files that orbit wrote, and the folders that this leaves empty."""
    if not os.path.isdir(top):
        return
    for name in set(names).difference(_tracked(top)):
        with contextlib.suppress(OSError, OrbitError):
            check_not_linked(top, name)
            os.unlink(os.path.join(top, name))
    for folder in ("skills/orchestrator", "skills", "scripts", "sessions", "worktrees", ""):
        with contextlib.suppress(OSError):
            os.rmdir(os.path.join(top, FOLDER, folder))


def clear_root(receipt: Receipt) -> None:
    """A repository with a config keeps what `init` gives it."""
    configured = os.path.exists(os.path.join(receipt.repo_path, CONFIG))
    tools = () if configured else (BROKER_SCRIPT, SWEEP_SCRIPT, SKILL)
    clear(receipt.repo_path, (BRIEF, _discovery_file(receipt), *tools))
