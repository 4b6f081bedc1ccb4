from decimal import Decimal

from storyarc.llm.endpoint import Endpoint
from storyarc.llm.values import Usage


def estimate_cost(endpoint: Endpoint, usage: Usage) -> Decimal | None:
    """Dollars at the list prices bundled with genai-prices. Prefer `usage.cost` where there is one."""
    if endpoint.provider.local or usage.prompt_tokens is None or usage.output_tokens is None:
        return None
    import genai_prices  # Slow to import, and local models never need it.

    tokens = genai_prices.Usage(
        input_tokens=usage.prompt_tokens,
        cache_read_tokens=min(usage.cached_tokens or 0, usage.prompt_tokens),
        output_tokens=usage.output_tokens,
    )
    url = endpoint.provider.base_url or endpoint.base_url
    model = endpoint.model.removeprefix("models/")  # As Google lists them.
    try:
        return genai_prices.calc_price(tokens, model, provider_api_url=url).total_price
    except LookupError:
        return None
