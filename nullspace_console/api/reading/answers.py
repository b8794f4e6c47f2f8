"""One question's answers in a session: their course over time, and each with its reasoning."""

from attrs import frozen

from nullspace.research.measures.answer_scores import mean_score, scores_of, split_answers
from nullspace.research.measures.groups import groups_of
from nullspace_actors import names
from nullspace_actors.registry import suggest
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.tables.answers import Answer, AnswerValue, AskedQuestion
from nullspace_actors.units import quote
from nullspace_actors.validation import setting
from nullspace_console.api.problems import Problem
from stores import Connection
from stores.answers import read_answers, read_questions


@frozen(kw_only=True)
class AnswerQuery:
    question: str | None = setting("Its name. The default is the session's first.", None)
    entity: str | None = setting("Lists only this respondent's answers, and adds a line for them.", None)
    when: str | None = setting("Lists only the answers of this moment.", None)
    offset: int = setting("How many answers to skip.", 0, least=0, most=2**62)
    limit: int = setting("How many answers to list.", 100, least=1, most=1_000)


@frozen
class AnswerLine:
    name: str = setting("A group, the chosen respondent, or all who are in no group.")
    means: list[float | None] = setting("For each of `moments`. Missing answers are in no mean.")


@frozen(kw_only=True)
class AnswerCourse:
    measure: str
    lines: list[AnswerLine]
    is_share: bool = setting("Whether it is the share who gave some answer, and not the mean of a number.")


@frozen(kw_only=True)
class ListedAnswer:
    t: float
    when: str
    respondent: str
    answer: AnswerValue | None
    correct: bool | None
    reason: str | None = setting("Why the answer is missing, if it is.")
    reasoning: str | None

    @classmethod
    def of(cls, row: Answer) -> "ListedAnswer":
        same = ("t", "when", "respondent", "answer", "correct", "reason", "reasoning")
        return cls(**{field: getattr(row, field) for field in same})


@frozen(kw_only=True)
class QuestionAnswers:
    question: AskedQuestion
    moments: list[str] = setting("In order of time.")
    respondents: list[str]
    missing: int = setting("Of all its answers.")
    courses: list[AnswerCourse] = setting("As a report draws them. A question that is answered in text has none.")
    answers: list[ListedAnswer]
    total: int = setting("How many match `entity` and `when`.")


def read_question(db: Connection, session_id: int, scenario: Scenario, query: AnswerQuery) -> QuestionAnswers:
    questions = {each.name: each for each in read_questions(db, session_id)}
    if not questions:
        raise Problem(404, "the session has been asked no question")
    if (question := questions.get(name := query.question or next(iter(questions)))) is None:
        raise Problem(404, f"there is no question {quote(name)}; {suggest(name, questions)}")
    rows = list(read_answers(db, session_id, name))
    own = [row for row in rows if query.entity and names.fold(row.respondent) == names.fold(query.entity)]
    listed = [row for row in (own if query.entity else rows) if query.when in (None, row.when)]
    moments = list(dict.fromkeys(row.when for row in rows))
    return QuestionAnswers(
        question=question,
        moments=moments,
        respondents=list(dict.fromkeys(row.respondent for row in rows)),
        missing=sum(row.answer is None for row in rows),
        courses=[] if question.kind == "text" else _courses(question, scenario, moments, rows, own),
        answers=[ListedAnswer.of(row) for row in listed[query.offset : query.offset + query.limit]],
        total=len(listed),
    )


def _courses(
    question: AskedQuestion, scenario: Scenario, moments: list[str], rows: list[Answer], own: list[Answer]
) -> list[AnswerCourse]:
    split = split_answers(rows, groups_of((each.name, each.group) for each in scenario.entities))
    groups = list(dict.fromkeys(group for _, group in split))
    ungrouped = "others" if len(groups) > 1 else "everyone"
    lines = [(group or ungrouped, [split.get((when, group), []) for when in moments]) for group in groups]
    if own:
        by_moment = split_answers(own, {})
        lines.append((own[0].respondent, [by_moment.get((when, None), []) for when in moments]))
    return [
        AnswerCourse(
            measure=measure,
            is_share=measure != question.name,
            lines=[AnswerLine(name, [mean_score(each, score) for each in by_moment]) for name, by_moment in lines],
        )
        for measure, score in scores_of(question.name, [question]).items()
    ]
