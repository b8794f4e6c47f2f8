"""What the operator decides, and a scenario cannot."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict

from attrs import converters, evolve, field, frozen, validators

from nullspace.adapters.web.settings import WebAccess
from nullspace.extras import require_extra
from nullspace_actors.errors import BadInput
from nullspace_actors.minds.forms import MindSource
from nullspace_actors.minds.protocol import CallingMind
from nullspace_actors.models.exchange import Completer
from nullspace_actors.models.prices import parse_prices
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.units import parse_credits, parse_duration
from nullspace_actors.validation import read_written
from supervisors.settings import SECONDS, SOME_SECONDS, RestartPolicy, WorkerSettings, must_be, whole_number


def _as_tuple(given: Any) -> tuple[Any, ...]:
    """One item stands for a list of one. A path becomes text."""
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(os.fspath(item) if isinstance(item, os.PathLike) else item for item in items)


def _are_minds(minds: object) -> bool:
    return isinstance(minds, Mapping) and all(
        isinstance(name, str) and (callable(mind) or isinstance(mind, CallingMind)) for name, mind in minds.items()
    )


def _as_seconds(duration: str | float) -> float:
    return parse_duration(duration) / 1000


_TRUTH = must_be("True or False", lambda value: isinstance(value, bool))
_TEXT = must_be("text", lambda value: isinstance(value, str), optional=True)
_TEXTS = must_be("a list of texts", lambda values: all(isinstance(value, str) for value in values))
_PATH = must_be("a path", lambda value: isinstance(value, str | os.PathLike), optional=True)
_MINDS = must_be("a mapping from names to minds", _are_minds)
_COMPLETER = must_be("an object with a `complete` method", lambda value: hasattr(value, "complete"), optional=True)


@frozen(kw_only=True)
class Settings(WorkerSettings):
    """What the operator decides, and a scenario cannot. Give these as keywords to `run`, `sweep` and the like."""

    minds: Mapping[str, MindSource] = field(factory=dict, validator=_MINDS)
    """Minds by the names that scenarios use, beside the registered ones."""
    max_spend: int | None = field(default=None, converter=converters.optional(parse_credits))
    """The spending cap, in credits or as `"$2.50"`. Without one, no paid call is made."""
    plugins: tuple[str, ...] = field(default=(), converter=_as_tuple, validator=_TEXTS)
    """The plug-in files in use, so that a resume can ask for them. This loads nothing: import them yourself."""
    accept_changed_code: bool = field(default=False, validator=_TRUTH)
    """Goes on with a store although the user's code has changed. The results then say so."""
    allow_web: bool = field(default=False, validator=_TRUTH)
    """Lets a scenario with no web of its own read the real one."""
    allow_download: bool = field(default=False, validator=_TRUTH)
    """Lets `recall: embeddings` fetch its model, if this machine lacks it."""
    search_url: str | None = field(default=None, validator=_TEXT)
    """The address of the SearXNG server that answers `search`. It goes with `allow_web`."""
    allow_addresses: tuple[str, ...] = field(default=(), converter=_as_tuple, validator=_TEXTS)
    """Addresses or ranges that may be read although they are not public."""
    model: str | None = field(default=None, validator=_TEXT)
    """Runs a new scenario on this model, in place of its scripts and minds."""
    temperature: float | None = None
    """The sampling temperature of `model`."""
    effort: str | None = None
    """How hard `model` thinks, such as `low` or `high`."""
    max_output_tokens: int | None = None
    """The longest reply of `model`, with any reasoning."""
    prices: tuple[str, ...] = field(default=(), converter=_as_tuple, validator=_TEXTS)
    """The prices of models, each as `MODEL=INPUT/OUTPUT` in dollars a million tokens."""
    model_concurrency: int | None = field(default=None, validator=whole_number(1, optional=True))
    """The ceiling on calls at once to each provider. The default is 1,024."""
    model_timeout_s: float | None = field(
        default=None, converter=converters.optional(_as_seconds), validator=validators.optional(SOME_SECONDS)
    )
    """The time for one attempt at a call, in seconds or as `"2m"`. The default depends on the model."""
    model_backoff_s: float = field(default=0.25, validator=SECONDS)
    """The first pause before a failed call is asked again; it doubles each time."""
    model_provider: Completer | None = field(default=None, validator=_COMPLETER)
    """A stand-in that answers in place of every provider, with no key."""
    tools: str | os.PathLike[str] | None = field(default=None, validator=_PATH)
    """A file that allows MCP tools to residents."""
    replay: str | os.PathLike[str] | None = field(default=None, validator=_PATH)
    """An earlier run's store, which answers every call."""
    threads: bool = field(default=True, validator=_TRUTH)
    """Whether plain `def` minds and an environment's `play` run in threads. A mock clock needs False."""
    trace: bool = field(default=False, validator=_TRUTH)
    """Makes an OpenTelemetry span for each turn and call. It needs the `otel` extra."""
    trace_text: bool = field(default=False, validator=_TRUTH)
    """Puts prompts, replies and the text of errors in those spans. It goes with `trace`."""

    def __attrs_post_init__(self) -> None:
        parse_prices(self.prices)
        if self.trace:
            require_extra("otel", "tracing", "opentelemetry.sdk", "opentelemetry.exporter.otlp.proto.http")
        elif self.trace_text:
            raise BadInput("--trace-text has no effect without --trace")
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


class SettingKeywords(TypedDict, total=False):
    """The fields of `Settings` as a caller writes them, for annotating `**settings: Unpack[SettingKeywords]`."""

    restart: RestartPolicy
    live_sessions: int
    wall_time: Callable[[], float]
    poll_s: float
    minds: Mapping[str, MindSource]
    max_spend: int | str | None
    plugins: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
    accept_changed_code: bool
    allow_web: bool
    allow_download: bool
    search_url: str | None
    allow_addresses: Sequence[str]
    model: str | None
    temperature: float | None
    effort: str | None
    max_output_tokens: int | None
    prices: Sequence[str]
    model_concurrency: int | None
    model_timeout_s: float | str | None
    model_backoff_s: float
    model_provider: Completer | None
    tools: str | os.PathLike[str] | None
    replay: str | os.PathLike[str] | None
    threads: bool
    trace: bool
    trace_text: bool
