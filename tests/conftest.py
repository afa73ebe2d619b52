import os

import pytest
from hypothesis import HealthCheck, settings

from lab.sandbox import Sandbox

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def use_environment(variables):
    os.environ.clear()
    os.environ.update(variables)


@pytest.fixture(autouse=True)
def sandbox():
    """Every test runs in a throwaway home, and so does whatever it calls in this process."""
    outer = dict(os.environ)
    with Sandbox() as box:
        use_environment(box.env)
        yield box
        use_environment(outer | {"PYTEST_CURRENT_TEST": ""})


@pytest.fixture
def lab(sandbox):
    """The sandbox, with the real agent CLIs pointed at mock model servers."""
    sandbox.start_models()
    use_environment(sandbox.env)
    return sandbox
