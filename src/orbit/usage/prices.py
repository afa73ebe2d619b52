"""What a model's tokens cost at its provider's API. Each model is looked up once, then cached."""

import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, NamedTuple

from orbit import paths
from orbit.errors import OrbitError
from orbit.files import stamp
from orbit.records import documents

if TYPE_CHECKING:
    from orbit.agents.contract.transcript import Response

VERSION = 1


class Rate(NamedTuple):
    # It holds from this day on, for a response whose input is over this many tokens.
    since: str
    above: int
    # Dollars for a million tokens.
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


class Tariff(NamedTuple):
    window: int | None
    # A later one outranks an earlier one.
    rates: list[Rate]

    def cost(self, response: "Response", at: str) -> float | None:
        """`at` is the response's time in UTC, in ISO 8601."""
        # A sum says nothing of how long its responses' contexts were.
        context = 0 if response.is_sum else response.input
        for rate in reversed(self.rates):
            if at >= rate.since and context > rate.above:
                return (
                    rate.input * max(0, response.input - response.cache_read - response.cache_write)
                    + rate.output * response.output
                    + rate.cache_read * response.cache_read
                    + rate.cache_write * (response.cache_write - response.cache_write_1h)
                    + rate.cache_write_1h * response.cache_write_1h
                ) / 1e6
        return None


def edition() -> str:
    """Changes when genai-prices does. Finding its version would cost as much as loading it."""
    spec = PathFinder.find_spec("genai_prices")
    return str(stamp(spec.origin or "") if spec else None)


def tariffs(models: Iterable[str]) -> dict[str, Tariff | None]:
    """None for a model with no known price. It may take half a second."""
    path, wanted = paths.cache("prices.json"), set(models)
    known = {}
    with suppress(OrbitError, LookupError, TypeError, AttributeError):
        document = documents.read(path, VERSION)
        if document["edition"] == edition():
            known = _parse(document["models"])
    if missing := wanted - known.keys():
        known |= _parse(_look_up(missing))
        with suppress(OrbitError):
            listed = {name: tariff and tariff._asdict() for name, tariff in known.items()}
            documents.write(path, VERSION, {"edition": edition(), "models": listed})
    return {model: known[model] for model in wanted}


def _parse(models: documents.Document) -> dict[str, Tariff | None]:
    return {
        name: found and Tariff(found["window"], [Rate(*rate) for rate in found["rates"]])
        for name, found in models.items()
    }


def _look_up(models: set[str]) -> documents.Document:
    import subprocess

    command = [sys.executable, "-P", "-m", "orbit.usage.pricelist"]
    done = subprocess.run(command, input=json.dumps([*models]), capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise OrbitError(f"cannot read the price list ({cause}); reinstall orbit")
    return dict(json.loads(done.stdout))
