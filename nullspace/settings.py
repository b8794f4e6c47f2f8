"""What the operator decides, and a scenario cannot."""

import os
from collections.abc import Iterable, Mapping

from attrs import Factory, converters, evolve, field, frozen

from nullspace.adapters.web.settings import WebAccess
from nullspace_actors.errors import BadInput
from nullspace_actors.minds.custom import MindSource
from nullspace_actors.models.exchange import Completer
from nullspace_actors.models.prices import parse_prices
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.units import parse_credits, parse_duration
from nullspace_actors.validation import read_written
from supervisors.settings import WorkerSettings


def _as_tuple(texts: str | Iterable[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def _as_seconds(duration: str | float) -> float:
    return parse_duration(duration) / 1000


@frozen(kw_only=True)
class Settings(WorkerSettings):
    """The keywords of `run`, `resume`, `sweep` and `fork`."""

    minds: Mapping[str, MindSource] = Factory(dict)  # by the names that scenarios use, beside the registered ones
    max_spend: int | None = field(default=None, converter=converters.optional(parse_credits))
    plugins: tuple[str, ...] = ()  # the names of the plug-in files in use, so that a resume can ask for them
    allow_web: bool = False  # lets a scenario with no web of its own read the real one
    allow_download: bool = False  # lets `recall: embeddings` fetch its model, if this machine lacks it
    search_url: str | None = None  # a SearXNG server
    allow_addresses: tuple[str, ...] = ()  # addresses or ranges that may be read although they are not public
    model: str | None = None  # runs a new scenario on this model, in place of its scripts and minds
    temperature: float | None = None  # this and the next two are options of `model`
    effort: str | None = None
    max_output_tokens: int | None = None
    prices: tuple[str, ...] = field(default=(), converter=_as_tuple)  # MODEL=INPUT/OUTPUT, in dollars a million tokens
    model_concurrency: int | None = None  # the ceiling on calls at once to each provider
    model_timeout_s: float | None = field(default=None, converter=converters.optional(_as_seconds))
    model_backoff_s: float = 0.25  # the first pause before a failed call is asked again; it doubles each time
    model_provider: Completer | None = None  # answers in place of every provider
    tools: str | os.PathLike[str] | None = None  # a file that allows MCP tools to residents
    replay: str | os.PathLike[str] | None = None  # an earlier run's store, which answers every call
    threads: bool = True  # False runs plain `def` minds on the event loop, which a mock clock needs

    def __attrs_post_init__(self) -> None:
        parse_prices(self.prices)
        if self.model_options:
            if self.model is None:
                raise BadInput("--temperature, --effort and --max-output-tokens go with --model")
            read_written(ModelSpec, {"name": self.model, **self.model_options})
        if self.allow_web:
            WebAccess(search_url=self.search_url, allow=self.allow_addresses)
        elif self.search_url or self.allow_addresses:
            raise BadInput("--search-url and --allow-address have no effect without --allow-web")

    @property
    def model_options(self) -> dict[str, object]:
        options = {"temperature": self.temperature, "effort": self.effort, "max_output_tokens": self.max_output_tokens}
        return {name: value for name, value in options.items() if value is not None}

    def without_model(self) -> "Settings":
        """For a scenario that already has `model` and its options written into it."""
        return evolve(self, model=None, temperature=None, effort=None, max_output_tokens=None)
