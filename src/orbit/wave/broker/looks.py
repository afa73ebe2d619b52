"""Ask git what has happened in a worktree, and publish it."""

import os
from typing import NamedTuple

from orbit.git.run import attempt, listing
from orbit.records.rosters import Agent, Worktree
from orbit.wave.broker import fold, messages
from orbit.wave.broker.publish import Transaction
from orbit.wave.names import FOLDER

# An unignored build folder can hold more paths than a message may.
MAX_FILES = 2000
_MAX_PATH_BYTES = 300_000
_REFLOG_DEPTH = 200
_COMMITTING = ("commit:", "commit (", "revert:", "cherry-pick:")
_CHECKOUT = "checkout: moving from "
# In `git status --porcelain=v2`, how many fields stand before the path in each kind of entry.
_FIELDS = {"1": 8, "u": 10, "?": 1}


class Commit(NamedTuple):
    files: list[str]
    # The branch that it was made on.
    branch: str
    # In whole seconds.
    made_at: int


class Look(NamedTuple):
    files: list[str]
    head: str
    reflog: str
    commits: list[Commit]


def _publishable(paths: list[str]) -> list[str]:
    kept, size = [], 0
    for path in paths[:MAX_FILES]:
        if (size := size + len(path)) <= _MAX_PATH_BYTES:
            kept.append(os.fsencode(path).decode(errors="replace"))
    return sorted(set(kept))


def _status(path: str) -> tuple[list[str], dict[str, str]]:
    """The changed paths, tracked ones first, and git's headers. A rename counts as two paths."""
    flags = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-z")
    files, headers = [], {}
    for entry in listing(path, "status", *flags, "--untracked-files=all"):
        if entry.startswith("# "):
            name, _, value = entry[2:].partition(" ")
            headers[name] = value
        elif not (entry[0] == "?" and entry[2:].startswith(f"{FOLDER}/")):
            files.append(entry.split(" ", _FIELDS[entry[0]])[-1])
    return files, headers


def _reflog(path: str) -> list[str]:
    """`SHA HEAD@{TIME} WHAT`, newest first. Empty before the first commit."""
    words = ("-g", f"-n{_REFLOG_DEPTH}", "--no-show-signature", "--date=unix")
    log = attempt(path, "log", *words, "--format=%H %gd %gs", "HEAD", "--") or ""
    return os.fsencode(log).decode(errors="replace").split("\n") if log else []


def _files_of(path: str, sha: str) -> list[str]:
    words = ("-1", "-m", "--first-parent", "--root", "--no-renames", "--no-show-signature")
    return _publishable(listing(path, "log", *words, "--name-only", "-z", "--format=", sha, "--"))


def from_now_on(worktree: Worktree, now: float) -> Worktree:
    """`worktree` with its history so far counted as seen."""
    newest = next(iter(_reflog(worktree.path)), "")
    head = attempt(worktree.path, "rev-parse", "-q", "--verify", "HEAD") or ""
    return worktree._replace(head=head, reflog=newest, moved_at=now)


def look(worktree: Worktree) -> Look:
    """Raises GitError if the worktree cannot be read."""
    files, headers = _status(worktree.path)
    head = headers["branch.oid"].removeprefix("(initial)")
    if head == worktree.head:
        return Look(_publishable(files), head, worktree.reflog, [])
    entries = _reflog(worktree.path)
    # A commit made since the status is left to the next look, so that the two always agree.
    entries = entries[next((i for i, e in enumerate(entries) if e.startswith(f"{head} ")), 0) :]
    commits, branch = [], headers["branch.head"]
    for entry in _unseen(entries, worktree.reflog):
        sha, _, what = entry.split(" ", 2)
        if what.startswith(_CHECKOUT):
            branch = what.removeprefix(_CHECKOUT).partition(" ")[0]
        elif what.startswith(_COMMITTING):
            commits.append(Commit(_files_of(worktree.path, sha), branch, _time(entry)))
    return Look(_publishable(files), head, next(iter(entries), worktree.reflog), commits[::-1])


def _unseen(entries: list[str], newest_seen: str) -> list[str]:
    if newest_seen in entries:
        return entries[: entries.index(newest_seen)]
    # git has expired it. Times decide only now, as GIT_COMMITTER_DATE can set them at will.
    return [entry for entry in entries if not newest_seen or _time(entry) > _time(newest_seen)]


def _time(entry: str) -> int:
    return int(entry.split(" ")[1].rpartition("{")[2].rstrip("}"))


def _labelled_after(agent: Agent, commit: Commit) -> bool:
    """A commit is noticed a moment late, or after a pause, and must not undo what followed it."""
    if agent.status == "verified":
        # A commit in the same second as the verdict may be one that nobody has checked.
        return commit.made_at + 1 <= agent.status_at
    return agent.status in ("done", "blocked") and commit.made_at <= agent.status_at


def report(transaction: Transaction, name: str, seen: Look) -> None:
    """Store a look, with its messages, so that a crash neither loses nor repeats a commit."""
    state, now = transaction.state, transaction.now
    worktree = state.worktrees[name]
    if seen.head != worktree.head:
        state.worktrees[name] = worktree._replace(head=seen.head, reflog=seen.reflog, moved_at=now)
        fold.note_progress(state, now)
    before = set(state.changes[name].files if name in state.changes else ())
    changed = fold.set_changes(state, name, seen.files)
    agent = state.agents[name]
    # Files that leave the set were committed, which is no sign of more work.
    settled = bool(seen.commits) or agent.status == "committed"
    grew = not before.issuperset(seen.files)
    expired = agent.status == "committed" and now - agent.status_at > state.rules.republish_seconds
    facts = {"modified_files": seen.files, "detail": {"source": messages.WATCHER}}
    if (changed and (grew or not settled) and not expired) or (seen.commits and not agent.listed):
        transaction.say(messages.status(name, "working", **facts))
    for commit in seen.commits:
        transaction.say(messages.artifact(name, "committed", commit.files))
    if seen.commits and all(_labelled_after(agent, commit) for commit in seen.commits):
        transaction.say(messages.status(name, agent.status, **facts))
    strays = {one.branch for one in seen.commits} - {worktree.branch, "(detached)"}
    if worktree.branch and strays:
        error = f"You committed on {', '.join(sorted(strays))}; your branch is {worktree.branch}."
        transaction.say(messages.feedback(name, [error], sender="branch-guard"))
    if changed:
        transaction.review_conflicts()
