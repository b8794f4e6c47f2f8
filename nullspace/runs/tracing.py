"""OpenTelemetry spans for turns and calls, by the GenAI conventions. Only a worker that traces imports this."""

import functools
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import orjson
import trio
from opentelemetry import context, trace
from opentelemetry.trace import Span, SpanKind, StatusCode

from nullspace_actors.history.base import Event
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.models.call_records import AHEAD, CallOutcome, CallRecord, decode_request, split_caller
from nullspace_actors.sessions.live import LiveSession, SessionExtension
from nullspace_actors.state.reasons import FailureReason
from nullspace_actors.version import VERSION

_PROVIDER_NAMES = {"azure": "azure.ai.openai", "gemini": "gcp.gemini", "mistral": "mistral_ai", "xai": "x_ai"}
_FINISH_REASONS = {"complete": "stop", "truncated": "length", "refused": "content_filter"}
_OPTIONS = {
    "max_output_tokens": "max_tokens",
    "temperature": "temperature",
    "top_p": "top_p",
    "seed": "seed",
    "stop": "stop_sequences",
}


@asynccontextmanager
async def open_tracing(*, with_text: bool) -> AsyncIterator["Tracing"]:
    """Uses the program's tracer provider. If it has set none, spans go where the `OTEL_` variables say, over OTLP."""
    provider = trace.get_tracer_provider()
    if not isinstance(provider, trace.ProxyTracerProvider):
        yield Tracing(provider, with_text)
        return
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    own = TracerProvider()
    own.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    try:
        yield Tracing(own, with_text)
    finally:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(own.shutdown)  # which sends the last spans


class Tracing:
    def __init__(self, provider: trace.TracerProvider, with_text: bool) -> None:
        """Without `with_text`, a span holds no prompt, no reply, and no error's text, which may quote them."""
        self._tracer, self._with_text = provider.get_tracer("nullspace", VERSION), with_text

    def start(
        self, name: str, kind: SpanKind, parent: Span | None, session: LiveSession, agent: str, more: dict[str, Any]
    ) -> Span:
        """With no parent it begins a trace, since a session outlasts whatever span was current when it began."""
        state = session.state
        attributes = {"gen_ai.conversation.id": state.alias or state.name, "gen_ai.agent.name": agent, **more}
        within = trace.set_span_in_context(parent or trace.INVALID_SPAN, context.Context())
        return self._tracer.start_span(name, within, kind, _given(attributes))

    def end(self, span: Span, attributes: dict[str, Any], error: str | None, cause: str | None = None) -> None:
        span.set_attributes(_given({**attributes, "error.type": error}))
        if error:
            span.set_status(StatusCode.ERROR, cause if self._with_text else None)
        span.end()

    def watch_turns(self, session: LiveSession) -> SessionExtension:
        return TurnSpans(self, session)

    def watch_call(self, session: LiveSession, caller: str, call: CallRecord) -> Callable[[CallOutcome], None]:
        """Implements `CallWatcher`."""
        agent, question = split_caller(caller)
        turns = next((each for each in session.extensions if isinstance(each, TurnSpans)), None)
        parent = turns.parent_of_call(agent, is_ahead=call.number == AHEAD) if turns else None
        attributes: dict[str, Any] = {"nullspace.call.purpose": call.purpose, "nullspace.question": question}
        if call.model is None:  # a `CallingMind`'s, which need not be to a model
            span = self.start("call", SpanKind.CLIENT, parent, session, agent, attributes)
            return functools.partial(self._end_call, span)
        provider, _, model = call.model.partition("/")
        options, prompt = decode_request(call.asked)
        attributes |= {f"gen_ai.request.{name}": options.get(option) for option, name in _OPTIONS.items()}
        attributes |= {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": _PROVIDER_NAMES.get(provider, provider),
            "gen_ai.request.model": model,
        }
        if self._with_text:
            attributes["gen_ai.system_instructions"] = _json(_parts(prompt.system)) if prompt.system else None
            attributes["gen_ai.input.messages"] = _json([{"role": "user", "parts": _parts(prompt.user)}])
        span = self.start(f"chat {model}", SpanKind.CLIENT, parent, session, agent, attributes)
        return functools.partial(self._end_call, span)

    def _end_call(self, span: Span, outcome: CallOutcome) -> None:
        attributes: dict[str, Any] = {"nullspace.call.cost": outcome.cost, "gen_ai.response.model": outcome.served_by}
        if usage := outcome.usage:
            attributes |= {
                "gen_ai.usage.input_tokens": usage.input_tokens,
                "gen_ai.usage.output_tokens": usage.output_tokens,
                "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens or None,
                "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens or None,
                "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens or None,
            }
        has_failed = outcome.status in ("failed", "interrupted")
        if not has_failed and outcome.own_reply is None:
            attributes["gen_ai.response.finish_reasons"] = [reason := _FINISH_REASONS[outcome.finish]]
            if self._with_text:
                reply = {"role": "assistant", "parts": _parts(outcome.text), "finish_reason": reason}
                attributes["gen_ai.output.messages"] = _json([reply])
        self.end(span, attributes, outcome.status if has_failed else None, outcome.failure)


class TurnSpans(SessionExtension):
    """Gives each of a session's turns a span. A call that is made ahead of its turn starts that span early."""

    def __init__(self, tracing: Tracing, session: LiveSession) -> None:
        self._tracing, self._session = tracing, session
        self._open: dict[str, Span] = {}  # by entity

    def start(self, nursery: trio.Nursery) -> None:
        nursery.start_soon(self._end_open_spans_at_last)

    def on_turn_start(self, entity: str) -> None:
        # It stays current in the entity's own task until its next turn, so that the mind's own spans are its children.
        context.attach(trace.set_span_in_context(self._span_of(entity)))

    def parent_of_call(self, caller: str, *, is_ahead: bool) -> Span | None:
        return self._span_of(caller) if is_ahead else self._open.get(caller)

    def on_event(self, event: Event) -> None:
        if isinstance(event, TurnEnded) and (span := self._open.pop(event.entity, None)):
            attributes = {
                "nullspace.turn.number": self._session.state.turns,
                "nullspace.turn.status": event.status,
                "nullspace.turn.action": event.action if event.status == "executed" else None,
                "nullspace.turn.charge": event.charge,
            }
            self._tracing.end(span, attributes, _error_type(event), event.reason)

    def _span_of(self, entity: str) -> Span:
        if entity not in self._open:
            operation = {"gen_ai.operation.name": "invoke_agent"}
            span = self._tracing.start(
                f"invoke_agent {entity}", SpanKind.INTERNAL, None, self._session, entity, operation
            )
            self._open[entity] = span
        return self._open[entity]

    async def _end_open_spans_at_last(self) -> None:
        """A session that halts, is deleted or ends can leave a turn that never commits."""
        try:
            await trio.sleep_forever()
        finally:
            while self._open:
                self._tracing.end(self._open.popitem()[1], {}, "interrupted")


def _error_type(turn: TurnEnded) -> str | None:
    if turn.status == "failed" and (known := FailureReason.of(turn.reason or "")):
        return known.name.lower()
    return None if turn.status == "executed" else turn.status


def _given(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if value is not None}


def _parts(text: str) -> list[dict[str, str]]:
    return [{"type": "text", "content": text}]


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
