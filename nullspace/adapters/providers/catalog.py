"""The providers that ship, one row each. Any other prefix is a server of the operator's own."""

from collections.abc import Mapping
from enum import StrEnum

from attrs import Factory, frozen


class ServerDifference(StrEnum):
    """A way in which a server departs from its protocol, and that a request can allow for."""

    NO_SCHEMA = "no_schema"
    JSON_MODE_ONLY = "json_mode_only"  # it can be held to JSON, but not to a schema
    NO_MAX_TOKENS = "no_max_tokens"
    NO_MAX_COMPLETION_TOKENS = "no_max_completion_tokens"
    NO_SYSTEM_ROLE = "no_system_role"
    NO_SEED = "no_seed"


@frozen
class ProviderRow:
    url: str | None = None
    """None if each operator has their own address."""
    key_variables: tuple[str, ...] = ()
    differences: tuple[ServerDifference, ...] = ()
    protocol: str = "openai"
    hosted: bool = True
    """A hosted provider is paid wherever its address points."""
    url_variable: str | None = None
    bare_path: str = ""
    """What is added to an address that has no path."""
    key_header: str | None = None
    """None for `Authorization: Bearer`."""
    header_variables: Mapping[str, str] = Factory(dict)
    custom_headers_variable: str | None = None
    seed_field: str = "seed"
    price_list_id: str | None = None
    """Its name in genai-prices, if that differs."""
    reports_cost: bool = False
    """Whether `usage.cost` has the bill in dollars, which may be above the list price."""


_OLD_LENGTH = (ServerDifference.NO_MAX_COMPLETION_TOKENS,)
_NEW_LENGTH = (ServerDifference.NO_MAX_TOKENS,)

OWN_SERVER = ProviderRow(hosted=False, bare_path="/v1")

PROVIDERS = {
    "openai": ProviderRow(
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        url_variable="OPENAI_BASE_URL",
        header_variables={"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"},
        custom_headers_variable="OPENAI_CUSTOM_HEADERS",
    ),
    "anthropic": ProviderRow(
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        protocol="anthropic",
        url_variable="ANTHROPIC_BASE_URL",
        key_header="x-api-key",
        custom_headers_variable="ANTHROPIC_CUSTOM_HEADERS",
    ),
    "gemini": ProviderRow(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        _OLD_LENGTH,
        price_list_id="google",
    ),
    "azure": ProviderRow(
        None,
        ("AZURE_OPENAI_API_KEY",),
        _NEW_LENGTH,
        url_variable="AZURE_OPENAI_ENDPOINT",
        bare_path="/openai/v1",
        key_header="api-key",
    ),
    "openrouter": ProviderRow("https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), _OLD_LENGTH, reports_cost=True),
    "together": ProviderRow("https://api.together.ai/v1", ("TOGETHER_API_KEY",), _OLD_LENGTH),
    "groq": ProviderRow("https://api.groq.com/openai/v1", ("GROQ_API_KEY",), _NEW_LENGTH),
    "deepseek": ProviderRow(
        "https://api.deepseek.com/v1", ("DEEPSEEK_API_KEY",), (*_OLD_LENGTH, ServerDifference.JSON_MODE_ONLY)
    ),
    "xai": ProviderRow("https://api.x.ai/v1", ("XAI_API_KEY",), _NEW_LENGTH, price_list_id="x-ai"),
    "mistral": ProviderRow("https://api.mistral.ai/v1", ("MISTRAL_API_KEY",), _OLD_LENGTH, seed_field="random_seed"),
    "ollama": ProviderRow("http://127.0.0.1:11434/v1", (), _OLD_LENGTH, hosted=False, bare_path="/v1"),
    "vllm": ProviderRow("http://127.0.0.1:8000/v1", ("VLLM_API_KEY",), hosted=False, bare_path="/v1"),
    "local": OWN_SERVER,
}


def row_of(provider: str) -> ProviderRow:
    return PROVIDERS.get(provider, OWN_SERVER)
