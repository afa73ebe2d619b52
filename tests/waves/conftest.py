import pytest

from lab.waves import Wave, add_stand_in


@pytest.fixture
def wave(sandbox):
    """A repository with no wave yet, and a stand-in as the default CLI."""
    add_stand_in(sandbox)
    return Wave(sandbox, sandbox.project())
