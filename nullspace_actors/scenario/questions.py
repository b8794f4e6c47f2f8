"""What a scenario says about a question, and about the judges who answer one."""

from typing import Literal

import attrs
import orjson
from attrs import frozen

from nullspace_actors import limits, names
from nullspace_actors.scenario.answer_forms import AnswerForm, is_same_answer
from nullspace_actors.scenario.minds import MindSpec
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.tables.answers import AnswerValue, AskedQuestion
from nullspace_actors.units import Millis, quote
from nullspace_actors.validation import InvalidValue, Raw, inside, read_written, setting
from nullspace_actors.validation.fields import require_at_most_one
from nullspace_actors.validation.schema import Schema, SchemaWriter

When = Millis | Literal["start", "end", "each_round"]

JUDGE_CONTEXT_BYTES = 1_000_000
"""The longest transcript that a judge is sent, unless its `context_bytes` is stated."""


@frozen(kw_only=True)
class KeylessJudge:
    """A judge that needs no model. `--model` takes its place."""

    name: str = setting("What `answers` calls it.", "judge")
    script: tuple[Raw, ...] | None = setting("Its answer each time that it is asked. The last one repeats.", None)
    mind: MindSpec | None = setting("A Python mind that is given the transcript and the question.", None)

    def __attrs_post_init__(self) -> None:
        require_at_most_one(self, "script", "mind")
        if not (self.script or self.mind):
            raise InvalidValue("give this judge a script or a mind")
        if fault := names.why_invalid(self.name):
            raise InvalidValue(fault, "name")


Judge = ModelSpec | KeylessJudge


@frozen
class Panel:
    """The judges of one question, which may be none."""

    judges: tuple[Judge, ...] = ()

    @classmethod
    def from_written(cls, written: object) -> "Panel":
        if not isinstance(written, list | tuple):
            return cls((_read_judge(written),))
        if not 1 <= len(written) <= limits.JUDGES:
            raise InvalidValue(f"give from 1 to {limits.JUDGES} judges, not {len(written):,}")
        judges: dict[str, Judge] = {}
        for index, item in enumerate(written):
            with inside(index):
                judge = _read_judge(item)
                if judges.setdefault(judge.name, judge) is not judge:
                    raise InvalidValue(f"two judges are called {quote(judge.name)}")
        return cls(tuple(judges.values()))

    @classmethod
    def json_schema(cls, writer: SchemaWriter) -> Schema:
        one = [writer.of(kind) for kind in (ModelSpec, KeylessJudge)]
        return writer.any_of([*one, {"type": "array", "items": writer.any_of(one)}])


def is_keyless(written: object) -> bool:
    return isinstance(written, dict) and ("script" in written or "mind" in written)


def _read_judge(written: object) -> Judge:
    if is_keyless(written):
        keyless: KeylessJudge = read_written(KeylessJudge, written)
        return keyless
    options = written if isinstance(written, dict) else {"name": written}
    model: ModelSpec = read_written(ModelSpec, {"context_bytes": JUDGE_CONTEXT_BYTES, **options})
    return model


@frozen(kw_only=True)
class QuestionSpec:
    name: str = setting("Unique among the questions. Its measures are named after it.")
    ask: str = setting("The question, as it is put.", least=1, most=limits.TEXT_CHARS)
    of: tuple[str, ...] | None = setting("Names or groups. The default is every entity.", None, most=limits.ENTITIES)
    judge: Panel = setting("A model, or a list of them, that reads the whole transcript instead.", Panel())
    answer: AnswerForm = setting("text, number, a list of choices, or min and max of a whole number.", AnswerForm())
    when: tuple[When, ...] = setting("Any of start, end, each_round and times.", ("end",), least=1, most=limits.TIMES)
    correct: Raw | None = setting("The right answer.", None)
    shuffle: bool = setting("Each respondent gets the choices in an order of its own.", False)
    blind: bool = setting("The judges see Speaker 1, Speaker 2 and so on in place of names.", False)

    def __attrs_post_init__(self) -> None:
        if fault := names.why_invalid(self.name):
            raise InvalidValue(fault, "name")
        if ":" in self.name:
            raise InvalidValue("a question's name has no colon, which its measures use", "name")
        if not self.ask.strip():
            raise InvalidValue("the question is blank", "ask")
        if self.judges and self.of is not None:
            raise InvalidValue("choose one of `of` and `judge`", "judge")
        if self.shuffle and not self.answer.choices:
            raise InvalidValue("only choices can be shuffled; list them under `answer`", "shuffle")
        if self.blind and not self.judges:
            raise InvalidValue("only a judge can be blind to names", "blind")
        with inside("correct"):
            _ = self.right_answer

    @property
    def judges(self) -> tuple[Judge, ...]:
        return self.judge.judges

    @property
    def right_answer(self) -> AnswerValue | None:
        return None if self.correct is None else self.answer.read(self.correct)

    def is_right(self, answer: AnswerValue | None) -> bool | None:
        """None if there is no answer, or no right one."""
        right = self.right_answer
        return None if answer is None or right is None else is_same_answer(answer, right)

    def as_stored(self) -> AskedQuestion:
        """All that makes it this question, whoever is asked and when."""
        form = self.answer
        judges = [attrs.asdict(each, filter=lambda field, value: value != field.default) for each in self.judges]
        return AskedQuestion(
            name=self.name,
            ask=self.ask,
            kind=form.kind,
            choices=form.values,
            min=form.min,
            max=form.max,
            correct=self.right_answer,
            judges=tuple(judge.name for judge in self.judges),
            judge_options=orjson.dumps(judges, option=orjson.OPT_SORT_KEYS).decode(),
            shuffle=self.shuffle,
            blind=self.blind,
        )
