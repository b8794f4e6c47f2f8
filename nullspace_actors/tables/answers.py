"""The row of the `answers` table, and the questions behind it. They are stored beside the log, and never in it."""

from typing import Literal

from attrs import frozen

from nullspace_actors.state.rows import Timed
from nullspace_actors.units import Millis

ANSWERS = "answers"
AnswerKind = Literal["text", "choice", "scale", "number"]
AnswerValue = float | int | str


@frozen(kw_only=True)
class Answer(Timed):
    """What one respondent answered to one question at one moment."""

    t_ms: Millis
    round: int | None
    when: str  # the moment: `start`, `end`, `round 2`, or a time such as `90s`
    question: str
    respondent: str  # an entity, or a judge
    answer: AnswerValue | None
    status: Literal["answered", "missing"]
    reason: str | None = None  # why it is missing
    reasoning: str | None = None
    correct: bool | None = None  # whether it is the right answer, if the question has one


@frozen(kw_only=True)
class AskedQuestion:
    """A question that a session was asked, by its scenario or afterwards."""

    name: str
    ask: str
    kind: AnswerKind
    choices: tuple[AnswerValue, ...] = ()
    min: int | None = None
    max: int | None = None
    correct: AnswerValue | None = None
    judges: tuple[str, ...] = ()  # with none, the entities answer
    judge_options: str = "[]"  # JSON
    shuffle: bool = False
    blind: bool = False
