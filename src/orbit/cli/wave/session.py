"""What the lifecycle verbs share: opening the repository, and handing over the terminal."""

import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from orbit.cli.output import warn, warn_all
from orbit.cli.wave import asking
from orbit.config.load import load_config
from orbit.config.settings import Config
from orbit.errors import OrbitError
from orbit.git.layout import checkout_at
from orbit.git.worktrees import main_checkout
from orbit.records import waves
from orbit.records.waves import Receipt
from orbit.text import plural
from orbit.tmux import clients
from orbit.wave.config import trust
from orbit.wave.config.load import Loaded, load_wave_config, repo_config_path
from orbit.wave.config.settings import WaveConfig
from orbit.wave.launch import running, stage
from orbit.wave.launch.context import Context, locked
from orbit.wave.launch.workspaces import Survey

NAMED_PATHS = 20


def open_context(offer_trust: bool = False) -> Context:
    place = waves.find()
    repo = (place and checkout_at(place.receipt.repo_path)) or main_checkout(".")
    loaded = load_wave_config(repo.top)
    warn_all(loaded.warnings)
    if loaded.untrusted and offer_trust and asking.has_terminal():
        asking.say(trust.describe(repo_config_path(repo.top), loaded.untrusted))
        if asking.confirm("Trust these settings?"):
            trust.grant(repo.top, loaded.untrusted)
            loaded = load_wave_config(repo.top)
    if loaded.untrusted:
        keys = ", ".join(".".join(key) for key in loaded.untrusted)
        warn(f"not used until you run `orbit wave trust`: {keys}")
    return Context(repo, loaded, load_config()[0], warn)


@contextmanager
def winding_down() -> Iterator[tuple[Context, Receipt | None]]:
    """For the verbs that close panes. A broken config must not keep a wave running."""
    repo = main_checkout(".")
    try:
        context = Context(repo, load_wave_config(repo.top), load_config()[0], warn)
    except OrbitError as error:
        warn(str(error))
        context = Context(repo, Loaded(WaveConfig(), [], {}, frozenset()), Config(), warn)
    with locked(repo.common_dir, warn):
        place = waves.find()
        yield context, place.receipt if place else None


def outlive_pane(receipt: Receipt) -> None:
    """This command may be running in a pane that it closes, or a folder that it removes."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    os.chdir(receipt.repo_path)


def some(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - NAMED_PATHS} more" if len(paths) > NAMED_PATHS else ""
    return ", ".join(paths[:NAMED_PATHS]) + more


def at_stake(survey: Survey, receipt: Receipt) -> list[str]:
    """What the user should read before a worktree goes."""
    contents = survey.contents
    facts = [
        survey.stays,
        not survey.merged and f"not merged into {receipt.default_branch}, so the branch is kept",
        contents.uncommitted and f"uncommitted, to be saved: {some(contents.uncommitted)}",
        contents.stray_commits
        and f"{plural(len(contents.stray_commits), 'commit')} on no branch, to be saved",
        # Every one is named: these are the only things that cannot be brought back.
        contents.ignored and f"ignored, to be deleted: {', '.join(contents.ignored)}",
    ]
    return [f"{survey.member.branch}: {fact}" for fact in facts if fact]


def attach(receipt: Receipt) -> None:
    found = running.look(receipt)
    if not found.panes:
        raise OrbitError(f"{receipt.session_name} is stopped; run `orbit wave start`")
    stage.fit(receipt, os.get_terminal_size())
    clients.attach(found.panes[0].session_id)
