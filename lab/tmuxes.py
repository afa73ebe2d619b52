"""Run a test on each tmux that the rig has: the system's, and conda-forge's newest."""

import os

import pytest

from lab.sandbox import TOOLS

NEWEST = TOOLS / "tmux/bin/tmux"


@pytest.fixture(params=["system", "newest"] if NEWEST.exists() else ["system"])
def each_tmux(request, sandbox):
    """Ask for this before anything starts a terminal: the rig's own server uses it too."""
    if request.param == "newest":
        folder = sandbox.root / "newest"
        folder.mkdir()
        (folder / "tmux").symlink_to(NEWEST)
        sandbox.prefer(folder)
        os.environ["PATH"] = sandbox.env["PATH"]
    return request.param
