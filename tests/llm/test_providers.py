from decimal import Decimal

import pytest

from storyarc.llm.client import Usage
from storyarc.llm.endpoint import Endpoint
from storyarc.llm.prices import estimate_cost
from storyarc.llm.providers import PROVIDERS, provider_for
from storyarc.llm.tokens import estimate_tokens


@pytest.mark.parametrize("key", [key for key, provider in PROVIDERS.items() if provider.base_url])
def test_a_provider_is_recognised_from_its_own_url(key):
    assert provider_for(PROVIDERS[key].base_url).key == key


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("http://desktop.example:11434/v1", "ollama"),
        ("http://127.0.0.1:9931/v1", "llamacpp"),
        ("http://localhost:8000/v1", "other"),
        ("https://api.openai.com.example/v1", "other"),
        ("http://localhost:port", "other"),
        ("", "other"),
    ],
)
def test_local_servers_are_known_by_port_and_the_rest_are_other(url, key):
    assert provider_for(url).key == key


def cost(kind, model, usage):
    return estimate_cost(Endpoint(PROVIDERS[kind].base_url, model, provider=PROVIDERS[kind]), usage)


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        ("openai", "gpt-4o"),
        ("anthropic", "claude-sonnet-4-5"),
        ("google", "gemini-2.5-flash"),
        ("google", "models/gemini-2.5-flash"),
        ("openrouter", "anthropic/claude-sonnet-4.5"),
    ],
)
def test_hosted_models_are_priced_offline_and_cached_tokens_cost_less(kind, model):
    assert Decimal(0) < cost(kind, model, Usage(2000, 1500, 100)) < cost(kind, model, Usage(2000, None, 100))


def test_unknown_models_local_models_and_unknown_usage_have_no_price():
    assert cost("openai", "no-such-model", Usage(10, 0, 10)) is None
    assert cost("other", "gpt-4o", Usage(10, 0, 10)) is None
    assert cost("ollama", "gpt-4o", Usage(10, 0, 10)) is None
    assert cost("openai", "gpt-4o", Usage()) is None


def test_latin_text_is_four_characters_a_token():
    assert [estimate_tokens(text) for text in ("", "a", "word" * 100)] == [0, 1, 100]


def test_cjk_text_is_at_least_a_token_a_character():
    assert 600 <= estimate_tokens("扉が開いた。" * 100) <= 900
