"""One question as it is put to one respondent, and the row that comes of it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from attrs import evolve, frozen

from nullspace_actors import limits, names
from nullspace_actors.failures import storable
from nullspace_actors.questions.moments import Moment
from nullspace_actors.questions.transcript import TranscriptEntry
from nullspace_actors.randomness import derive
from nullspace_actors.scenario.phases import entities_named
from nullspace_actors.scenario.questions import Judge, QuestionSpec
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.rows import Timed
from nullspace_actors.tables.answers import Answer, AnswerKind, AnswerValue

TRIES = 3
"""How often a respondent is asked in all, while its answers are invalid."""


@frozen(kw_only=True)
class Question(Timed):
    """A question as one respondent is given it."""

    name: str
    ask: str
    kind: AnswerKind
    choices: tuple[AnswerValue, ...]  # in this respondent's order
    min: int | None
    max: int | None
    when: str
    t_ms: int
    round: int | None


class Asking:
    """One question for one respondent at one moment. It hides names from a blind judge, and puts them back."""

    def __init__(self, moment: Moment, spec: QuestionSpec, times_before: int, respondent: str | Judge) -> None:
        self.moment, self.spec, self.times_before = moment, spec, times_before
        self.judge = None if isinstance(respondent, str) else respondent
        self.respondent = respondent if isinstance(respondent, str) else respondent.name
        self._aliases = _aliases(moment) if spec.blind else {}
        self._hide = names.replacer(self._aliases)
        self._reveal = names.replacer({alias: name for name, alias in self._aliases.items()})
        self._form = spec.answer
        if self._aliases:
            self._form = evolve(spec.answer, choices=tuple(map(self._hide, spec.answer.choices)))

    @cached_property
    def question(self) -> Question:
        spec, form, state = self.spec, self._form, self.moment.state
        choices = form.values
        if spec.shuffle:  # the same at each moment, so that a change of answer is not a change of order
            key = state.seed, state.random_name, "choices", spec.name, self.respondent
            choices = tuple(sorted(choices, key=lambda choice: derive(*key, choice)))
        return Question(
            name=spec.name,
            ask=self._hide(spec.ask),
            kind=form.kind,
            choices=choices,
            min=form.min,
            max=form.max,
            when=self.moment.name,
            t_ms=state.now_ms,
            round=state.round,
        )

    @cached_property
    def transcript(self) -> Sequence[TranscriptEntry]:
        if not self._aliases:
            return self.moment.transcript
        hide = self._hide
        return tuple(
            evolve(
                line, actor=hide(line.actor), to=tuple(map(hide, line.to)), text=hide(line.text), path=hide(line.path)
            )
            for line in self.moment.transcript
        )

    def read(self, given: object) -> AnswerValue:
        """The answer in the scenario's own words. Raises `InvalidValue`."""
        answer = self._form.read(given)
        if self._form.choices:
            return self.spec.answer.values[self._form.values.index(answer)]
        return self._reveal(answer) if isinstance(answer, str) else answer

    def answered(self, answer: AnswerValue, reasoning: str = "") -> Answer:
        kept = self._reveal(storable(reasoning.strip()[: limits.TEXT_CHARS])) or None
        row = self.missing("")
        return evolve(
            row, answer=answer, status="answered", reason=None, reasoning=kept, correct=self.spec.is_right(answer)
        )

    def missing(self, reason: str) -> Answer:
        return Answer(
            t_ms=self.moment.state.now_ms,
            round=self.moment.state.round,
            when=self.moment.name,
            question=self.spec.name,
            respondent=self.respondent,
            answer=None,
            status="missing",
            reason=storable(reason),
        )


def askings_at(moment: Moment, scenario: Scenario) -> Iterator[Asking]:
    """Each of the moment's questions, for each of its respondents."""
    for spec, times_before in moment.questions:
        entities = list(moment.state.entities) if spec.of is None or spec.judges else entities_named(scenario, spec.of)
        for respondent in [moment.only] if moment.only else spec.judges or entities:
            yield Asking(moment, spec, times_before, respondent)


def _aliases(moment: Moment) -> Mapping[str, str]:
    """Numbered as they first act, which tells a judge nothing that the transcript does not."""
    in_order = dict.fromkeys([*(line.actor for line in moment.transcript), *moment.state.known.values()])
    return {name: f"Speaker {number}" for number, name in enumerate(in_order, 1)}
