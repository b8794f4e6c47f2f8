"""List prices, from the offline data of genai-prices."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from genai_prices import Usage, calc_price
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

from nullspace.adapters.providers.catalog import row_of
from nullspace_actors.errors import BadInput
from nullspace_actors.models.prices import Price, Rates
from nullspace_actors.scenario.model_names import ModelName


def list_price(model: ModelName, base_url: str | None = None) -> Price:
    """Where the price changes with the time of day, the dearest of the next 24 hours."""
    listing = _find(model, base_url)
    now = datetime.now(UTC)
    hourly = [listing.get_prices(now + timedelta(hours=hour)) for hour in range(24)] if listing else []
    if not hourly or any(price.input_mtok is None or price.output_mtok is None for price in hourly):
        raise BadInput(
            f"no price is known for {model}, so its spending cannot be capped: check the name, or give "
            f"--price {model}=INPUT/OUTPUT in dollars per million tokens"
        )
    return max(map(_convert, hourly), key=lambda price: price.worst_case(1000, 1000))


def _find(model: ModelName, base_url: str | None) -> ModelInfo | None:
    """A reseller that the list knows by its address has prices of its own. Any other address is taken for a proxy."""
    row = row_of(model.provider)
    if base_url and base_url != row.url:
        with suppress(LookupError):
            return calc_price(Usage(), model.name, provider_api_url=base_url).model
    with suppress(LookupError):
        return calc_price(Usage(), model.name, provider_id=row.price_list_id or model.provider).model
    return None


def _convert(price: ModelPrice) -> Price:
    columns = [price.input_mtok, price.output_mtok, price.cache_read_mtok, price.cache_write_mtok]
    columns = [price.input_mtok if column is None else column for column in columns]
    starts = {0} | {tier.start for column in columns if isinstance(column, TieredPrices) for tier in column.tiers}

    def rates(start: int) -> Rates:
        per_input, per_output, per_read, per_write = (_rate(column, start) for column in columns)
        return Rates(per_input, per_output, per_read, per_write, start)

    return Price(tuple(map(rates, sorted(starts))), per_call=_rate(price.requests_kcount, 0) * 1000)


def _rate(column: Decimal | TieredPrices | None, start: int) -> Decimal:
    if isinstance(column, TieredPrices):
        return [column.base, *(tier.price for tier in column.tiers if tier.start <= start)][-1]
    return column or Decimal(0)
