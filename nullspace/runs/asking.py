"""Asking a stored run questions afterwards. It is asked just as it would have been while it ran."""

import functools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, Unpack

import attrs
import orjson
import trio

from nullspace.displays import DISPLAYS
from nullspace.models.service import ModelServices
from nullspace.runs.asking_checks import SCENARIOS_KEPT, check_askable, with_questions
from nullspace.runs.preparing import StrPath
from nullspace.runs.respondents import ScenarioRespondents
from nullspace.runs.running import run_blocking
from nullspace.runs.stored_settings import record_allowance, with_stored_settings
from nullspace.runs.worker import assemble_worker
from nullspace.settings import SettingKeywords, Settings
from nullspace_actors.bridge import from_either_loop
from nullspace_actors.errors import BadInput, SessionDeleted
from nullspace_actors.questions.moments import Moment, MomentFinder
from nullspace_actors.scenario.document import Document, read_limited
from nullspace_actors.scenario.loading import unpack_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.tables.answers import Answer
from nullspace_actors.tasks import open_service_nursery
from nullspace_actors.units import count
from nullspace_actors.validation import InvalidValue, resolve
from stores import Connection, PackedRows, Reader, StoredSession, answers, open_reader, open_store, sessions
from supervisors.questioner import Questioner
from supervisors.worker import Worker

_SESSIONS_AT_ONCE = 64
_MOMENTS_AT_ONCE = 256
_EVENTS_BETWEEN_PAUSES = 200


@attrs.frozen
class Survey:
    """What came of asking a stored run."""

    answers: Mapping[str, Sequence[Answer]]
    """By session, with any that an earlier `ask` had got for the same question and moment."""
    unanswered: Mapping[str, str]
    """The sessions in which a question got no reply, each with the cause. Asking again goes on from there."""
    spent: int
    """What the asking cost, in credits."""

    @property
    def ok(self) -> bool:
        """Whether every question got a reply in every session."""
        return not self.unanswered

    def __repr__(self) -> str:
        size = f"{count(sum(map(len, self.answers.values())), 'answer')} from {count(len(self.answers), 'session')}"
        return f"<Survey: {size}, {'ok' if self.ok else 'not ok'}>"

    def _repr_html_(self) -> str:
        return str(DISPLAYS.get("survey")(self))


@from_either_loop
async def ask_async(
    db: StrPath,
    question: str | None = None,
    *,
    questions: StrPath | Sequence[Mapping[str, Any]] | None = None,
    session: str | None = None,
    name: str | None = None,
    of: str | Sequence[str] | None = None,
    at: str | float | Sequence[str | float] | None = None,
    answer: object = None,
    judge: object = None,
    correct: object = None,
    shuffle: bool = False,
    blind: bool = False,
    **settings: Unpack[SettingKeywords],
) -> Survey:
    """Asks a stored run questions as `ask` does, under trio or asyncio."""
    keys = {"name": name, "of": of, "when": at, "answer": answer, "judge": judge, "correct": correct}
    keys |= {"shuffle": shuffle or None, "blind": blind or None}
    return await ask_store(db, question, keys, questions, session, Settings(**settings))


def ask(
    db: StrPath,
    question: str | None = None,
    *,
    questions: StrPath | Sequence[Mapping[str, Any]] | None = None,
    session: str | None = None,
    name: str | None = None,
    of: str | Sequence[str] | None = None,
    at: str | float | Sequence[str | float] | None = None,
    answer: object = None,
    judge: object = None,
    correct: object = None,
    shuffle: bool = False,
    blind: bool = False,
    **settings: Unpack[SettingKeywords],
) -> Survey:
    """Asks every session of a store, or the one named, and stores the answers.

    Give one `question` with its keys as keywords, where `at` is its `when`. Or give `questions`: a file, or a list as
    in a scenario. The other keywords are the fields of `Settings`, and `max_spend` is an allowance of its own.
    """
    keys: dict[str, Any] = {"questions": questions, "session": session, "name": name, "of": of, "at": at}
    keys |= {"answer": answer, "judge": judge, "correct": correct, "shuffle": shuffle, "blind": blind}
    return run_blocking(functools.partial(ask_async, db, question, **keys, **settings))


async def ask_store(
    db: StrPath,
    question: str | None,
    keys: Mapping[str, object],
    questions: StrPath | Sequence[Mapping[str, Any]] | None,
    session: str | None,
    settings: Settings,
) -> Survey:
    """`keys` are those of the one question, with None for any that is left out."""
    if settings.model:
        raise BadInput("entities answer with the minds that they ran on; to ask another model, give it as --judge")
    written, document = _written(question, {key: value for key, value in keys.items() if value is not None}, questions)
    with open_reader(db) as reader:
        chosen = reader.packed_sessions(session)
        try:
            check_askable(reader.db, chosen, written, with_stored_settings(reader.db, settings))
        except InvalidValue as error:
            of_the_question = InvalidValue(error.cause, *error.path[2:]) if question is not None else error
            raise BadInput(document.locate(error) if document else str(of_the_question)) from None
        async with open_store(db, create=False) as store:
            await store.transact(lambda connection: record_allowance(connection, settings))
            async with assemble_worker(store, settings, separate=True) as worker:
                surveyor = _Surveyor(worker, with_stored_settings(reader.db, settings), reader, written)
                await surveyor.ask_all(chosen)
        if not surveyor.asked:
            raise BadInput("no session lasted until that time" if chosen else f"{db} holds no run")
        found = _AnswersBySession((each.name, list(surveyor.rows_asked(reader.db, each))) for each in chosen)
    return Survey(found, surveyor.unanswered, worker.budget.spent)


def with_one_question(
    reader: Reader, stored: StoredSession, question: str, keys: Mapping[str, object], settings: Settings
) -> Scenario:
    """A session's scenario with this question in place of its own, checked. Raises `BadInput`."""
    written, _ = _written(question, {key: value for key, value in keys.items() if value is not None}, None)
    try:
        check_askable(reader.db, [stored], written, settings)
    except InvalidValue as error:
        raise InvalidValue(error.cause, *error.path[2:]) from None
    return with_questions(_stored_scenario(reader, stored.scenario_id), written)


class _AnswersBySession(Mapping[str, Sequence[Answer]]):
    """Keeps the answers packed, since a sweep has very many."""

    def __init__(self, pairs: Iterable[tuple[str, list[Answer]]]) -> None:
        self._places: dict[str, int] = {}
        self._rows: PackedRows[list[Answer]] = PackedRows()
        for name, rows in pairs:
            self._places[name] = len(self._rows)
            self._rows.append(rows)

    def __getitem__(self, name: str) -> Sequence[Answer]:
        return self._rows[self._places[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return repr(dict(self))


class _Surveyor:
    """Walks each session's log, and has the questions of each moment asked."""

    def __init__(self, worker: Worker, settings: Settings, reader: Reader, written: object) -> None:
        models = ModelServices(settings, worker.store, worker.budget, worker.nursery)
        self.asked: defaultdict[tuple[str, str], set[int]] = defaultdict(set)  # sessions, by question and moment
        self.unanswered: dict[str, str] = {}
        self._worker, self._reader = worker, reader
        self._places = trio.Semaphore(_MOMENTS_AT_ONCE)

        @functools.lru_cache(SCENARIOS_KEPT)
        def respondents_of(scenario_id: int) -> ScenarioRespondents:
            scenario = with_questions(_stored_scenario(reader, scenario_id), written)
            return ScenarioRespondents(scenario, settings, models)

        self._respondents_of = respondents_of

    async def ask_all(self, chosen: Sequence[StoredSession]) -> None:
        queue = iter(chosen)

        async def walk_in_one_place() -> None:
            for stored in queue:
                try:
                    await self._walk(stored, nursery)
                except SessionDeleted as error:
                    self.unanswered.setdefault(stored.name, str(error))

        async with open_service_nursery(), trio.open_nursery() as nursery:
            for _ in range(min(len(chosen), _SESSIONS_AT_ONCE)):
                nursery.start_soon(walk_in_one_place)

    def rows_asked(self, db: Connection, stored: StoredSession) -> Iterator[Answer]:
        rows = answers.read_answers(db, stored.id)
        return (row for row in rows if stored.id in self.asked.get((row.question, row.when), ()))

    async def _walk(self, stored: StoredSession, nursery: trio.Nursery) -> None:
        respondents = self._respondents_of(stored.scenario_id)
        questioner = Questioner(self._worker.writer, self._worker.budget, stored.id, respondents)
        finder = MomentFinder(respondents.scenario.questions)
        unstored = [question.as_stored() for question in respondents.scenario.questions]

        async def start(moments: Iterator[Moment]) -> None:
            for moment in moments:
                if unstored:  # only once one is due, so that a mistyped time does not take up their names
                    await self._worker.store.transact(lambda db: answers.add_questions(db, stored.id, unstored))
                    unstored.clear()
                await self._places.acquire()
                nursery.start_soon(self._ask, stored, questioner, moment)

        for number, body in enumerate(self._reader.log(stored)):
            if not number % _EVENTS_BETWEEN_PAUSES:
                await trio.lowlevel.checkpoint()
            await start(finder.feed(body))
        await start(finder.in_place_of_end())

    async def _ask(self, stored: StoredSession, questioner: Questioner, moment: Moment) -> None:
        for question, _ in moment.questions:
            self.asked[question.name, moment.name].add(stored.id)
        try:
            with self._worker.writer.until_deleted(stored.id):
                if refusal := await questioner.ask(moment):
                    self.unanswered.setdefault(stored.name, f"{refusal.reason}: {refusal.detail}")
        except SessionDeleted as error:
            self.unanswered.setdefault(stored.name, str(error))
        self._places.release()


def _written(
    question: str | None, keys: dict[str, object], questions: StrPath | Sequence[Mapping[str, Any]] | None
) -> tuple[object, "Document | _BareList | None"]:
    """The questions as a scenario would have them, and the file that they came from."""
    if (question is None) == (questions is None):
        raise BadInput("give either one question, or --questions with a file of them")
    if question is not None:
        return [{"name": _default_name(question, keys), "ask": question, **keys}], None
    if keys:
        raise BadInput(f"with --questions, each question states its own `{next(iter(keys))}`")
    if not isinstance(questions, str | os.PathLike):
        return questions, None
    document = Document(str(questions), read_limited(Path(questions)))
    if isinstance(document.data, dict):
        return document.data.get("questions"), document
    return document.data, _BareList(document)


class _BareList:
    """Locates a fault in a file that is the list of questions alone."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def locate(self, error: InvalidValue) -> str:
        return self._document.locate(InvalidValue(error.cause, *error.path[1:]))


def _default_name(question: str, keys: Mapping[str, object]) -> str:
    """The same for the same question, so that asking it again pays for nothing twice."""
    identity = resolve([question, {key: value for key, value in keys.items() if key not in ("of", "when")}])
    return f"ask-{sha256(orjson.dumps(identity, option=orjson.OPT_SORT_KEYS)).hexdigest()[:6]}"


def _stored_scenario(reader: Reader, scenario_id: int) -> Scenario:
    return unpack_scenario(sessions.scenario(reader.db, scenario_id))
