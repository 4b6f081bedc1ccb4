from dataclasses import dataclass, field

from storyarc.llm.providers import PROVIDERS, Provider


@dataclass(frozen=True)
class Endpoint:
    """One model at one address."""

    base_url: str
    model: str
    api_key: str = field(default="", repr=False)
    provider: Provider = PROVIDERS["other"]
    context_size: int = PROVIDERS["other"].context_size
    takes_schema: bool = True
    """Off for an endpoint that rejects `response_format`: the prompt alone then asks for JSON."""
