"""Look models up in genai-prices. Run as a program: names in, and tariffs out, both as JSON.

Loading the list takes a quarter of a second and 30 MB, which a dashboard should not carry.
"""

import json
import sys
from decimal import Decimal

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelPrice, StartDateConstraint, TieredPrices

Price = Decimal | TieredPrices | None


def tariff(name: str) -> dict[str, object] | None:
    """The fields of a `prices.Tariff`; None for a model that is not listed."""
    try:
        _, model = get_snapshot().find_provider_model(name, None, None, None)
    except LookupError:
        return None
    if isinstance(model.prices, ModelPrice):
        periods = [("", model.prices)]
    else:
        # Prices that depend on the time of day are passed over.
        periods = [
            (each.constraint.start_date.isoformat() if each.constraint else "", each.prices)
            for each in model.prices
            if each.constraint is None or isinstance(each.constraint, StartDateConstraint)
        ]
    rates = [[since, *rate] for since, prices in periods for rate in _rates(prices)]
    return {"window": model.context_window, "rates": rates}


def _rates(prices: ModelPrice) -> list[list[float]]:
    """One for each tier. A kind of token with no price of its own costs as its wider kind."""
    read, write = prices.cache_read_mtok, prices.cache_write_mtok
    read, write = (prices.input_mtok if price is None else price for price in (read, write))
    hour = write if prices.cache_write_1h_mtok is None else prices.cache_write_1h_mtok
    kinds = [prices.input_mtok, prices.output_mtok, read, write, hour]
    starts = {tier.start for kind in kinds if isinstance(kind, TieredPrices) for tier in kind.tiers}
    return [[start, *(_above(start, kind) for kind in kinds)] for start in sorted({-1, *starts})]


def _above(tokens: int, price: Price) -> float:
    if isinstance(price, TieredPrices):
        price = [price.base, *(tier.price for tier in price.tiers if tier.start <= tokens)][-1]
    return float(price or 0)


if __name__ == "__main__":
    json.dump({name: tariff(name) for name in json.load(sys.stdin)}, sys.stdout)
