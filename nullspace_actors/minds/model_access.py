"""How a user's own mind or runtime reaches a model, so that its calls are held, recorded, replayed and stopped."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol, overload

from nullspace_actors.errors import BadInput
from nullspace_actors.tables.answers import AnswerValue

Model = str | Mapping[str, Any]
"""`PROVIDER/NAME`, or a mapping of a model's options with that under `name`."""
AnswerKinds = Literal["text", "number"] | Sequence[str] | Sequence[float] | Mapping[str, int]


class CallFailed(Exception):
    """A call from a user's own mind or runtime was refused, got no answer, or got no valid one."""


class ModelAccess(Protocol):
    """The right to call models during one turn, one answer to a question, or one callback of a resident."""

    async def ask(self, prompt: str, model: Model, answer: AnswerKinds, system: str) -> AnswerValue: ...

    def http_client(self, *, blocking: bool) -> Any: ...


class CallsModels:
    """The methods that `Observation` and a resident's `Context` share."""

    __slots__ = ()
    _access: ModelAccess | None = None

    @overload
    async def ask(self, prompt: str, *, model: Model, answer: Literal["text"] = "text", system: str = "") -> str: ...

    @overload
    async def ask(self, prompt: str, *, model: Model, answer: Literal["number"], system: str = "") -> float: ...

    @overload
    async def ask(self, prompt: str, *, model: Model, answer: Mapping[str, int], system: str = "") -> int: ...

    @overload
    async def ask(self, prompt: str, *, model: Model, answer: AnswerKinds, system: str = "") -> AnswerValue: ...

    async def ask(self, prompt: str, *, model: Model, answer: AnswerKinds = "text", system: str = "") -> AnswerValue:
        """Asks a model, and gives its answer: `text`, a `number`, one of a list, or `{"min": 1, "max": 5}`.

        An invalid reply is asked for again, up to three times in all. Raises `CallFailed`.
        """
        return await self._model_access().ask(prompt, model, answer, system)

    def http_client(self) -> Any:
        """An `httpx2.AsyncClient` to give to an OpenAI or Anthropic client, whose calls then go through the runtime."""
        return self._model_access().http_client(blocking=False)

    def blocking_http_client(self) -> Any:
        """The same as an `httpx2.Client`, for code that is not async and runs on a thread."""
        return self._model_access().http_client(blocking=True)

    def _model_access(self) -> ModelAccess:
        if self._access is None:
            raise BadInput("only a plain mind or runtime in a running session can call a model in this way")
        return self._access
