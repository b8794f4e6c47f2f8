"""What stands behind `ask` and `http_client` for the length of one turn, answer or callback."""

import os
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

import orjson

from nullspace.adapters.providers.forwarding.requests import (
    provider_at,
    read_request,
    require_bounded_cost,
    stated_length,
)
from nullspace.models.agents.planning import AgentPlanner
from nullspace.models.pool import ASK_AGAIN_MS
from nullspace_actors import limits
from nullspace_actors.bridge import TrioLoop
from nullspace_actors.errors import BadInput
from nullspace_actors.minds.model_access import AnswerKinds, CallFailed, Model
from nullspace_actors.minds.protocol import NoAnswer
from nullspace_actors.models.call_records import CallOutcome, CallRecord
from nullspace_actors.models.exchange import ForwardedRequest, ForwardedResponse
from nullspace_actors.models.prompts.question import asked_again, asking_for
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.questions.asking import TRIES
from nullspace_actors.questions.reading import find_answer
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.answer_forms import AnswerForm
from nullspace_actors.scenario.models import LEAST_OUTPUT_TOKENS, MOST_OUTPUT_TOKENS, ModelSpec
from nullspace_actors.sessions.inner_calls import OVER, InnerCalls
from nullspace_actors.tables.answers import AnswerValue
from nullspace_actors.validation import InvalidValue, inside, read_written
from nullspace_actors.validation.fields import whole_text

_CURRENT: ContextVar["AgentAccess"] = ContextVar("model_access")
"""That of the running code, so that the calls of a client which is kept or shared go to the right turn."""

_REFUSAL_CHARS = 500
_USUAL_SYSTEM = "You answer one question."


class AgentAccess:
    """Implements `ModelAccess`, for the length of a `with` block.

    Most minds make no call, so nothing is set up before the first.
    """

    calls: InnerCalls | None = None
    _count = 0

    def __init__(
        self,
        loop: TrioLoop,
        planner: Callable[[], AgentPlanner],
        number: int,
        open_calls: Callable[[], InnerCalls],
        first_place: int,
    ) -> None:
        self._loop, self._planner, self._number, self._first_place = loop, planner, number, first_place
        self._open_calls: Callable[[], InnerCalls] | None = open_calls

    def __enter__(self) -> None:
        self._token = _CURRENT.set(self)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """Raises `NoAnswer` in place of the agent's own error if a call went unanswered, since SDKs wrap the cause."""
        self._open_calls = None  # it leads to the turn and so back here, and only the garbage collector frees a cycle
        _CURRENT.reset(self._token)
        del self._token
        if self.calls is None:
            return
        self.calls.end()
        if isinstance(error, Exception) and self.calls.refusal:
            raise NoAnswer(self.calls.refusal) from None
        if error is None and (cause := self.cause_to_halt()):
            raise NoAnswer(cause)

    async def ask(self, prompt: str, model: Model, answer: AnswerKinds, system: str) -> AnswerValue:
        if not (isinstance(prompt, str) and isinstance(system, str)):
            raise BadInput("`ask` takes its prompt and `system` as text")
        with inside("model"):
            spec = read_written(ModelSpec, model if isinstance(model, str) else dict(model))
            if spec.system or spec.prompt:
                raise InvalidValue("it takes no template here; give `ask` the texts themselves")
        with inside("answer"):
            form = AnswerForm.from_written(dict(answer) if isinstance(answer, Mapping) else answer)
        asked = first = asking_for(form, form.values, whole_text(system) or _USUAL_SYSTEM, whole_text(prompt), spec)
        for _ in range(TRIES):
            outcome = await self._loop.call(self._call, spec, asked)
            if outcome.finish == "refused":
                raise CallFailed(f"the request was refused: {outcome.text[:_REFUSAL_CHARS]}")
            try:
                return form.read(find_answer(outcome.reply(), []))
            except InvalidValue as error:
                complaint = str(error)
                asked = asked_again(first, complaint)
        raise CallFailed(f"{TRIES} invalid answers; the last: {complaint}")

    def http_client(self, *, blocking: bool) -> Any:
        from nullspace.adapters.providers.forwarding import clients  # httpx2 is slow to import

        make = clients.blocking_client if blocking else clients.async_client
        return make(self._loop, lambda: _of_running_code()._forward)

    async def _forward(self, method: str, url: str, headers: Mapping[str, str], body: bytes) -> ForwardedResponse:
        planner = self._planner()
        try:
            request = read_request(method, url, headers, body)
            spec = self._spec_for(request)
        except BadInput as error:
            until_ms = planner.session.clock.now_ms() + ASK_AGAIN_MS
            self._opened().refuse(GateRefusal("not_set_up", str(error), until_ms, outside=True))
        as_text = orjson.dumps(request.body, option=orjson.OPT_INDENT_2).decode()
        outcome = await self._call(spec, Prompt(f"POST {request.path}", as_text, "{}"), request)
        assert outcome.response is not None
        return outcome.response

    def _spec_for(self, request: ForwardedRequest) -> ModelSpec:
        """Raises `BadInput` if the request cannot be priced."""
        planner = self._planner()
        if planner.pool.settings.model_provider and not planner.is_replay:
            raise BadInput("a stand-in for the providers answers `ask`, but no SDK; point the SDK at a test server")
        provider = "local" if planner.is_replay else provider_at(request, os.environ)
        name = f"{provider}/{request.body['model']}"
        if tokens := stated_length(request):
            tokens = min(max(tokens, LEAST_OUTPUT_TOKENS), MOST_OUTPUT_TOKENS)
        spec = ModelSpec(name=name, max_output_tokens=tokens, recall="none")
        if not planner.is_replay and not planner.pool.is_free(spec.model):
            require_bounded_cost(request)
        return spec

    async def _call(self, spec: ModelSpec, prompt: Prompt, forwarded: ForwardedRequest | None = None) -> CallOutcome:
        calls, planner = self._opened(), self._planner()
        self._count += 1
        if self._count > limits.CALLS_IN_TURN:
            raise CallFailed(f"one turn or step may make at most {limits.CALLS_IN_TURN} calls")
        await planner.load(self._number, self._first_place)
        await planner.await_its_place(spec, prompt, is_forwarded=forwarded is not None)
        if calls.is_over:
            raise CallFailed(OVER)
        answered: list[CallRecord] = []
        await calls.make(self.cause_to_halt() or planner.plan(spec, prompt, forwarded, answered.append))
        assert answered[0].outcome is not None
        return answered[0].outcome

    def _opened(self) -> InnerCalls:
        if self._open_calls is None:
            raise CallFailed(OVER)
        self.calls = self.calls or self._open_calls()
        return self.calls

    def cause_to_halt(self) -> GateRefusal | None:
        """In virtual time, nothing that follows a fault from outside is kept, so no more is paid for."""
        refusal = self.calls.refusal if self.calls else None
        return refusal if refusal and refusal.outside and self._planner().session.clock.virtual else None


def _of_running_code() -> AgentAccess:
    """The client's maker will not do in its place: the client may be shared, and the call another user's."""
    if (access := _CURRENT.get(None)) is None:
        raise CallFailed(
            "this thread or task was not started by a turn, so nobody can be charged for its call; "
            "start it with asyncio.to_thread, or with contextvars.copy_context().run"
        )
    return access
