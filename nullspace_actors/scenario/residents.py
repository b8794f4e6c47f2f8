"""What a scenario may say about a resident. Every scenario imports this, so it imports little."""

from typing import Any, ClassVar

from attrs import frozen

from nullspace_actors import limits
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.units import Millis, seconds
from nullspace_actors.validation import InvalidValue, read_written, setting
from nullspace_actors.validation.fields import require_at_most_one
from nullspace_actors.validation.schema import Schema, SchemaWriter
from nullspace_actors.validation.strict import as_mapping, refuse_unknown_keys

_TEN_YEARS_MS = 3650 * 86_400_000
_KEYS_OF = {
    "continue": ("step", "agenda"),
    "choose-next": ("agenda",),
    "wait": ("for", "until", "reason", "agenda"),
}


def _span(doc: str, default_ms: int) -> Any:
    return setting(doc, default_ms, least=1, most=_TEN_YEARS_MS)


@frozen(kw_only=True)
class LimitsSpec:
    max_steps: int = setting("A run yields after this many steps.", 20, least=1)
    max_decisions: int = setting("This many decisions with no step and no wait block the resident.", 40, least=1)
    max_run_ms: Millis = _span("After this, a run yields or, if it has completed no step, is blocked.", 120_000)
    max_step_ms: Millis = _span("A decision or step that takes longer blocks the resident.", 30_000)
    lease_ms: Millis = _span("How long the lease lasts after each renewal. It must be above max_step.", 60_000)

    def __attrs_post_init__(self) -> None:
        if self.lease_ms <= self.max_step_ms:
            lease, max_step = seconds(self.lease_ms), seconds(self.max_step_ms)
            raise InvalidValue(f"the lease ({lease}s) must be longer than max_step ({max_step}s)", "lease")


@frozen(kw_only=True)
class Post:
    """What a resident publishes on the board."""

    shorthand: ClassVar[str] = "text"
    text: str = setting("What it says.", most=limits.TEXT_CHARS)
    to: tuple[str, ...] = setting("Whom it addresses. The default is everyone.", (), most=limits.ENTITIES)
    reply_to: int | None = setting("The id of the message that it answers.", None)


@frozen(kw_only=True)
class StepSpec:
    shorthand: ClassVar[str] = "work"
    work: Any = setting("Private work, which has no effect but to become the step's result.", None)
    publish: Post | None = setting("Speech on the board.", None)
    to: tuple[str, ...] = setting("Whom the publication addresses.", (), most=limits.ENTITIES)
    reply_to: int | None = setting("The id of the message that the publication answers.", None)
    crash: str | None = setting("The step raises an error with this text.", None)

    def __attrs_post_init__(self) -> None:
        if self.publish is None and (self.to or self.reply_to is not None):
            raise InvalidValue("`to` and `reply_to` go with `publish`")

    def as_data(self) -> dict[str, Any]:
        post = self.publish and {
            "text": self.publish.text,
            "to": [*self.publish.to, *self.to],
            "reply_to": self.publish.reply_to if self.reply_to is None else self.reply_to,
        }
        data = {"work": self.work, "publish": post, "crash": self.crash}
        return {key: value for key, value in data.items() if value is not None}


@frozen(kw_only=True)
class _WrittenDecision:
    kind: str | None = setting("continue, choose-next or wait.", None)
    step: StepSpec | None = setting("What `continue` does.", None)
    agenda: Any = setting("The new agenda. After `continue`, it is saved when the step completes.", None)
    for_ms: Millis | None = setting("How long to wait. With no time, a wait lasts until a message comes.", None)
    until_ms: Millis | None = setting("When a wait ends, from the session's start.", None)
    reason: str | None = setting("Why it waits.", None)
    crash: str | None = setting("In place of a kind: the decision raises an error with this text.", None)
    takes_ms: Millis = setting("How long the step takes or, where there is none, the decision.", 0)
    ignores_cancel: bool = setting("Neither a stop nor max_step cuts that time short.", False)


@frozen
class ScriptedDecision:
    """One line of a resident's script. An invalid one blocks the resident when its time comes, as a model's would."""

    answer: dict[str, Any]
    agenda_after_step: Any = None
    crash: str | None = None
    takes_ms: int = 0
    ignores_cancel: bool = False

    @classmethod
    def from_written(cls, written: object) -> "ScriptedDecision":
        data = {"kind": "wait"} if written == "wait" else as_mapping(written)
        line = read_written(_WrittenDecision, data)
        if (line.kind is None) == (line.crash is None):
            raise InvalidValue("a decision has exactly one of kind and crash")
        if line.kind in _KEYS_OF:
            refuse_unknown_keys(data, ["kind", *_KEYS_OF[line.kind], "takes", "ignores_cancel"])
        has_step = line.kind == "continue"
        answer = {
            "kind": line.kind,
            "step": line.step and line.step.as_data(),
            "agenda": None if has_step else line.agenda,
            "for": None if line.for_ms is None else seconds(line.for_ms),
            "until": None if line.until_ms is None else seconds(line.until_ms),
            "reason": line.reason,
        }
        given = {key: value for key, value in answer.items() if value is not None}
        return cls(given, line.agenda if has_step else None, line.crash, line.takes_ms, line.ignores_cancel)

    @classmethod
    def json_schema(cls, writer: SchemaWriter) -> Schema:
        schema = writer.of_fields(_WrittenDecision)
        schema["properties"]["kind"] = {"enum": list(_KEYS_OF)}
        return {"anyOf": [writer.named(cls.__name__, schema), {"const": "wait"}]}


@frozen(kw_only=True)
class RuntimeSpec:
    shorthand: ClassVar[str] = "name"
    name: str = setting("A runtime that a plug-in registers.")
    options: dict[str, Any] = setting("Keyword arguments for the runtime.", factory=dict)


@frozen(kw_only=True)
class ResidentSpec:
    name: str = setting("Unique in the session, ignoring case.")
    role: str = setting("Its ongoing role.", "", most=limits.TEXT_CHARS)
    limits: LimitsSpec = setting("How much one run may do.", LimitsSpec())
    script: tuple[ScriptedDecision, ...] | None = setting("Its decisions. A finished script waits for a message.", None)
    repeat: bool = setting("Loops the script.", False)
    runtime: RuntimeSpec | None = setting("A runtime of your own, in place of a script.", None)
    model: ModelSpec | None = setting("A language model, as provider/name, in place of a script.", None)
    remote: bool = setting("It runs in another process, and uses this session as its board.", False)

    def __attrs_post_init__(self) -> None:
        require_at_most_one(self, "script", "runtime", "model", "remote")

    @property
    def is_scripted(self) -> bool:
        return not (self.runtime or self.model or self.remote)
