"""Going on from a turn without changing its session: asking an entity a question, and forking."""

from functools import partial

import trio
from attrs import frozen

from nullspace.live.asking import PlannedQuestion, ask_entity
from nullspace.live.reading.history import StoredHistory
from nullspace.research.forks.changes import ForkChange
from nullspace.research.forks.forking import plan_fork
from nullspace.research.forks.points import ForkPoint
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.tables.answers import Answer
from nullspace_actors.validation import Raw, read_written, setting
from nullspace_console.api.endpoints import ApiRequest, endpoint
from nullspace_console.api.problems import Problem
from nullspace_console.api.reading.turns import find_turn
from nullspace_console.api.routes.sessions import SessionRef
from stores.hosting.listing import ListedRow
from stores.hosting.requests import earlier_answer


@frozen(kw_only=True)
class TurnQuestion:
    entity: str = setting("Who is asked.")
    ask: str = setting("The question, as it is put.")
    answer: Raw = setting("text, which is the default; number; a list of choices; or min and max.", None)
    name: str | None = setting("What the question is called. The default is made from it.", None)


@frozen(kw_only=True)
class TurnAnswer:
    question: str = setting("Its name.")
    when: str
    respondent: str
    answer: float | int | str | None
    reason: str | None = setting("Why the answer is missing, if it is.")
    reasoning: str | None

    @classmethod
    def of(cls, row: Answer) -> "TurnAnswer":
        same = ("question", "when", "respondent", "answer", "reason", "reasoning")
        return cls(**{field: getattr(row, field) for field in same})


@frozen(kw_only=True)
class TurnFork:
    name: str | None = setting("The default is PARENT-fork1 and so on.", None)
    say: str | None = setting("What the operator says as the fork begins.", None)
    to: tuple[str, ...] = setting("To whom. The default is everyone.", ())
    directives: dict[str, str] = setting("New directives, by entity.", factory=dict)
    seed: int | None = setting("Draws all later randomness from this seed.", None)
    cycles: int | None = setting("The most cycles to run on for. A session with no end needs it.", None, least=1)


@endpoint("POST", "/sessions/{session}/turns/{number}/questions", body=TurnQuestion)
async def ask_after_turn(request: ApiRequest) -> TurnAnswer:
    """Ask an entity a question, as it stood after this turn. The session's history stays as it is.

    The request waits for the model. Asking the same again gives the stored answer, and costs nothing.
    """
    host, number, asked = request.backend.host, request.turn_number, read_written(TurnQuestion, request.data)

    def plan(history: StoredHistory, listed: ListedRow) -> PlannedQuestion:
        state = history.state_at(find_turn(history, number)["seq"])
        keys = {"name": asked.name, "answer": asked.answer}
        return PlannedQuestion.of(
            history.db, listed.stored, state, host.settings, entity=asked.entity, question=asked.ask, keys=keys
        )

    outcome = await ask_entity(host, await request.read_history(plan), request.keyed)
    if isinstance(outcome, GateRefusal):
        raise Problem(409, f"the question was not answered: {outcome.detail}", "REFUSED")
    return TurnAnswer.of(outcome)


@endpoint("POST", "/sessions/{session}/turns/{number}/forks", body=TurnFork, status=201)
async def fork_after_turn(request: ApiRequest) -> SessionRef:
    """Fork a session after the cycle that this turn is in, and run the fork on in virtual time.

    It is answered once the fork is stored. Repeating its key takes up a fork that a restart or a cap has halted.
    """
    backend, keyed, number = request.backend, request.keyed, request.turn_number
    asked = read_written(TurnFork, request.data)
    if made := await backend.host.store.read(lambda db: earlier_answer(db, keyed)):
        fork = await backend.forks.go_on(made[0]["name"])
        return SessionRef(fork.id, fork.name)
    parent, cycle = await request.read_history(
        lambda history, listed: (listed.stored.name, find_turn(history, number)["cycle"])
    )
    values = {} if asked.cycles is None else {"until.cycles": cycle + asked.cycles}
    change = ForkChange(seed=asked.seed, directives=asked.directives, say=asked.say, to=asked.to, values=values)
    planning = partial(plan_fork, backend.path, parent, ForkPoint(cycle), asked.name, change, backend.host.settings)
    fork = await backend.forks.start(await trio.to_thread.run_sync(planning, abandon_on_cancel=True), keyed)
    return SessionRef(fork.id, fork.name)
