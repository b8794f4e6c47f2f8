"""What is kept of a call: all that was asked, and what came back."""

import itertools
from typing import Any

import orjson
from attrs import frozen

from nullspace_actors.actions.parsing import output_as_data
from nullspace_actors.minds.numbering import MessageNumbers
from nullspace_actors.minds.protocol import Reply, TurnFailed
from nullspace_actors.models.exchange import Completion, Finish, ForwardedResponse, Request, Usage
from nullspace_actors.models.prompts.template import Prompt
from nullspace_actors.questions.asking import Asking
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.state.reasons import FailureReason
from nullspace_actors.tables.calls import AttemptStatus, Purpose
from nullspace_actors.units import quote
from nullspace_actors.validation import resolve
from nullspace_actors.validation.fields import InvalidValue

_DEFECTS = {
    "truncated": "the reply was cut off at its limit of tokens; be briefer",
    "refused": "the model refused to answer",
}


@frozen
class CallOutcome:
    """How a call ended. For a failed one, `cost` is what the provider may have billed."""

    cost: int = 0
    text: str = ""
    finish: Finish = "complete"
    usage: Usage | None = None
    failure: str | None = None
    own_reply: dict[str, Any] | None = None  # in place of `text` and `finish`, where no model of ours was called
    numbers: MessageNumbers | None = None  # those of its prompt, which a replay does not build
    has_reasoning: bool = False  # whether its prompt asked for that
    reasoning: str = ""  # what the provider gave beside the text
    served_by: str | None = None
    latency_ms: int | None = None  # in real time
    schema_sent: bool | None = None
    differences: tuple[str, ...] = ()
    sent: bool = True
    answered_on: str | None = None  # the date, in UTC
    response: ForwardedResponse | None = None

    @classmethod
    def answered(cls, completion: Completion, cost: int, latency_ms: int, prompt: Prompt, date: str) -> "CallOutcome":
        return cls(
            cost,
            completion.text,
            completion.finish,
            completion.usage,
            numbers=prompt.numbers,
            has_reasoning=prompt.asks_reasoning,
            reasoning=completion.reasoning,
            served_by=completion.served_by,
            latency_ms=latency_ms,
            schema_sent=completion.schema_sent,
            differences=completion.differences,
            answered_on=date,
            response=completion.response,
        )

    @classmethod
    def of(cls, reply: Reply) -> "CallOutcome":
        """The record of a reply from a user's own calling mind or runtime."""
        try:
            own = {
                "output": resolve(reply.output if isinstance(reply.output, str) else output_as_data(reply.output), 1),
                "mind_state": None if reply.mind_state is None else resolve(reply.mind_state, 1),
                "takes_ms": reply.takes_ms,
                "defect": None if reply.defect is None else resolve(reply.defect),
            }
        except InvalidValue:
            own = {"output": "", "defect": "the reply cannot be stored as JSON"}
        return cls(reply.cost, usage=Usage(reply.input_tokens, reply.output_tokens), own_reply=own)

    @property
    def status(self) -> AttemptStatus:
        if self.finish != "complete":
            return self.finish
        if self.failure is None:
            return "answered"
        return "interrupted" if self.failure == FailureReason.INTERRUPTED else "failed"

    def reply(self) -> Reply:
        if self.failure is not None:
            raise TurnFailed(self.failure, billed=self.cost)
        usage = self.usage or Usage(0, 0)
        fields = self.own_reply or {
            "output": self._output(),
            "defect": _DEFECTS.get(self.finish),
            "numbers": self.numbers,
            "has_reasoning": self.has_reasoning,
        }
        return Reply(**fields, cost=self.cost, input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)

    def _output(self) -> str:
        """The text. Some servers put a whole answer in the reasoning, which is then handed over as thinking."""
        if self.text.strip() or self.finish != "complete" or not self.reasoning.lstrip().startswith(("{", "```")):
            return self.text
        return f"<think>{self.reasoning}</think>"


@frozen
class CallRecord:
    """One attempt at a call: what was asked, and how it ended."""

    number: int
    t_ms: int
    asked: str
    """As `encode_request` gives it."""
    worst_case: int
    memories: str = ""
    """The part of the prompt that came from recall."""
    outcome: CallOutcome | None = None
    """None if the call was never made."""
    model: str | None = None
    purpose: Purpose | None = None
    """None for a turn or a decision."""

    @property
    def is_answered(self) -> bool:
        return self.outcome is not None and self.outcome.failure is None


AHEAD = 2**62
"""The number of a call that is made ahead of its turn, until the turn comes and has one."""

OWN_CALL = '{"model":null}\n{}\n0'
"""What stands as the request of a user's own calling mind or runtime, whose content we do not see."""


def question_caller(asking: Asking) -> str:
    """The caller under which the tries at one question are filed. No name holds a line break, so none is like it."""
    return "\n".join([asking.respondent, asking.spec.name, asking.moment.name])


def inner_callers(caller: str) -> str:
    """What starts the caller of each call that this member's own code makes, in turns or in answering a question.

    The call's place among those of its turn follows. Calls at once thus have callers of their own, and each is stored
    as a difference from the one in the same place of the turn before.
    """
    return caller + "\n" * (3 - caller.count("\n"))


def split_caller(caller: str) -> tuple[str, str | None]:
    """Who made a call, and the question that it answered, if any."""
    name, *rest = caller.split("\n")
    return name, (rest[0] or None) if rest else None


def request_for(spec: ModelSpec, prompt: Prompt, drawn_seed: int) -> Request:
    return Request(
        prompt.system,
        prompt.user,
        prompt.schema_json,
        spec.output_tokens,
        spec.temperature,
        spec.effort,
        drawn_seed if spec.seed is None else spec.seed,
        is_seed_stated=spec.seed is not None,
        top_p=spec.top_p,
        stop=spec.stop,
        extra=spec.extra,
    )


def encode_request(spec: ModelSpec, prompt: Prompt) -> str:
    """One text of whole lines, which makes differences small: the options, the schema, and the two prompts."""
    options: dict[str, object] = {
        "model": str(spec.model),
        "max_output_tokens": spec.output_tokens,
        "temperature": spec.temperature,
        "effort": spec.effort,
        "recall": spec.recall,
    }
    further = {"top_p": spec.top_p, "stop": spec.stop or None, "seed": spec.seed, "extra": spec.extra}
    options |= {name: value for name, value in further.items() if value is not None}
    lines = prompt.system.count("\n") + 1
    return f"{orjson.dumps(options).decode()}\n{prompt.schema_json}\n{prompt.system}\n{prompt.user}\n{lines}"


def decode_request(asked: str) -> tuple[dict[str, object], Prompt]:
    options, schema_json, *lines, count = asked.split("\n")
    system, user = lines[: int(count)], lines[int(count) :]
    return orjson.loads(options), Prompt("\n".join(system), "\n".join(user), schema_json)


def first_difference(recorded: str, now: str) -> str:
    pairs = itertools.zip_longest(recorded.split("\n"), now.split("\n"), fillvalue="")
    old, new = next((pair for pair in pairs if pair[0] != pair[1]), ("", ""))
    same = next(
        (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), min(len(old), len(new))
    )
    start = max(0, same - 40)
    return f"the recording has {quote(old[start:], 120)} where it now has {quote(new[start:], 120)}"
