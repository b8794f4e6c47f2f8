"""What a model needs before it can be called. Each lack is a `BadInput` that says what to do."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from nullspace.adapters.mcp.config import read_tool_servers
from nullspace.adapters.providers.catalog import PROVIDERS, row_of
from nullspace.adapters.providers.endpoint import Endpoint, base_url, is_private, missing_address
from nullspace.adapters.providers.protocol import PROTOCOLS
from nullspace.extras import require_extra
from nullspace.settings import Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.models.prices import FREE, Price, parse_prices
from nullspace_actors.scenario.model_names import ModelName
from nullspace_actors.scenario.spec import Scenario
from stores import open_reader

_MODULES = {"embeddings": ("fastembed",), "mcp": ("mcp",)}


def require(extra: str, purpose: str) -> None:
    require_extra(extra, purpose, *_MODULES[extra])


def is_hosted(model: ModelName) -> bool:
    return row_of(model.provider).hosted


def is_paid(model: ModelName, settings: Settings) -> bool:
    """A hosted provider always is. Any other is free only on this machine or a private network."""
    if is_hosted(model):
        return True
    if settings.model_provider or settings.replay:
        return False
    url = base_url(model.provider, os.environ)
    return url is not None and not is_private(url)


def price_of(model: ModelName, settings: Settings) -> Price:
    """A model's price: the operator's if given, nothing for a free model, or else the list price."""
    given = parse_prices(settings.prices).get(model)
    if given or settings.model_provider or not is_paid(model, settings):
        return given or FREE
    if not is_hosted(model):
        raise BadInput(
            f"{model} is not on this machine or a private network, so it may be billed: give --max-spend, and "
            f"--price {model}=INPUT/OUTPUT in dollars per million tokens, which may be 0/0"
        )
    return _list_price(model, base_url(model.provider, os.environ))


@cache
def _list_price(model: ModelName, url: str | None) -> Price:
    from nullspace.adapters.price_list import list_price

    return list_price(model, url)


def endpoint_of(model: ModelName) -> Endpoint:
    endpoint = Endpoint.from_environment(model.provider, os.environ)
    PROTOCOLS.get(endpoint.protocol)
    return endpoint


def unknown_providers(scenario: Scenario) -> list[str]:
    """Advice for each prefix that is neither shipped nor set up by the operator, and so may be mistyped."""
    own = {spec.model.provider for _, _, spec in scenario.models_and_judges()} - PROVIDERS.keys()
    return [missing_address(provider) for provider in sorted(own) if base_url(provider, os.environ) is None]


def check_ready(scenario: Scenario, settings: Settings) -> None:
    """Checks the operator's keys, extras and recording. While paid execution is off, no key is needed."""
    if settings.replay:
        check_recording(settings.replay, scenario.session_names)
    check_embeddings(scenario, settings)
    if settings.tools and not (settings.replay or settings.model_provider):
        require("mcp", "--tools")
        read_tool_servers(Path(settings.tools))
    check_callable(scenario, settings)


def check_callable(scenario: Scenario, settings: Settings) -> None:
    """Checks the address and the key of each model that will be called."""
    if settings.replay or settings.model_provider:
        return
    for spec in {spec for _, _, spec in scenario.models_and_judges()}:
        if settings.max_spend is not None or not is_paid(spec.model, settings):
            endpoint_of(spec.model)


def check_embeddings(scenario: Scenario, settings: Settings) -> None:
    """Loads the embedding model if the scenario needs it. Only the operator can allow its download."""
    if not settings.replay and settings.threads and any(spec.recall == "embeddings" for *_, spec in scenario.models()):
        load_embeddings(download=settings.allow_download)


def load_embeddings(*, download: bool = False) -> None:
    require("embeddings", "recall by embeddings")
    from nullspace.adapters.embeddings import fetch_model, load_model

    if download:
        fetch_model()
    load_model()


def check_recording(path: str | os.PathLike[str], session_names: Iterable[str]) -> None:
    """Raises `BadInput` unless the store at that path can answer a replay of these sessions."""
    with open_reader(path) as reader:
        recorded = {stored.name: stored for stored in reader.sessions()}
    for name in session_names:
        if name not in recorded:
            held = ", ".join([*recorded][:5]) or "none"
            raise BadInput(f"{path} has no session {name!r} to replay; its sessions start with: {held}")
        if recorded[name].started_at is not None:
            raise BadInput(f"{name} in {path} ran on the wall clock, whose times cannot be replayed")
