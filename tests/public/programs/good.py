"""Uses of the public API that a type checker must accept. This file is checked, and never run."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack, assert_type

from attrs import frozen

import nullspace
from nullspace import Call, Observation, Question, Reply, Speak, TranscriptEntry, research, residents, rows, testing
from nullspace.environments import Said
from nullspace.models import Completion, Request, Usage
from nullspace.residents import ChooseNext, Context, Continue, Decision, Done, Wait

entities = [{"name": name, "mind": "plain"} for name in ("Ada", "Bo")]
scenario = nullspace.build_scenario(name="pair", until={"turns": 4}, entities=entities, session={"compute": "$1"})
nullspace.build_scenario(until=30, seed="$seed", parameters={"seed": 1}, environment="maze")
nullspace.amend_scenario(scenario, until="1h", copies=3)


def plain(observation: Observation) -> Speak:
    return Speak(text="Hello.", to=["Bo"])


@nullspace.mind("with options")
async def with_options(observation: Observation, word: str, times: int = 1) -> Reply | dict[str, str]:
    return Reply(Speak(text=word * times, to=observation.names), mind_state={"said": times})


@nullspace.mind("gambler")
@frozen
class Gambler:
    sides: int = 6

    async def __call__(self, observation: Observation) -> nullspace.Wait:
        return nullspace.Wait()


@nullspace.mind("oracle")
class Oracle(nullspace.CallingMind):
    def plan(self, observation: Observation) -> Call:
        async def send() -> Reply:
            return Reply(nullspace.Wait(), cost=40)

        return Call(send, worst_case=99, paid=True)


def umpire(transcript: Sequence[TranscriptEntry], question: Question) -> int:
    return len(transcript)


class Pollster:
    def answer(self, observation: Observation, question: Question) -> float:
        return 0.5


class StandIn:
    async def complete(self, model: str, request: Request, session: str) -> Completion:
        return Completion(request.user, "complete", Usage(1, 1))


assert_type(Gambler(sides=2).sides, int)
minds: dict[str, nullspace.MindSource] = {
    "a": plain,
    "b": Gambler,
    "c": Gambler(),
    "d": Oracle,
    "e": Oracle(),
    "f": umpire,
    "g": Pollster,
    "h": functools.partial(with_options, word="Hi"),
    "i": lambda seen: "{}",
}
run = nullspace.run(scenario, db=Path("pair.db"), minds=minds, max_spend="$1", model_provider=StandIn())
nullspace.run("pair.yaml", minds={"plain": plain, "gambler": Gambler}, prices=["a/b=1/2"], model_timeout_s="2m")
nullspace.resume("pair.db", max_spend=1000, restart=nullspace.RestartPolicy(most_restarts=1))
nullspace.ask("pair.db", "Why?", of=["Ada"], at="end", max_spend="$1")
research.fork("pair.db", cycle=1, say="Hello.", to=["Bo"], threads=False)
assert_type(research.sweep(scenario, seeds=2, grid={"a": [1, 2]}, model="local/small"), research.Study)
Said("Hello.", to=["Bo"], audience=["Bo"])


async def passes_settings_on(**settings: Unpack[nullspace.SettingKeywords]) -> None:
    assert_type(await nullspace.run_async(scenario, **settings), nullspace.Run)
    played = await testing.run_scenario(scenario, **settings)
    assert_type(played.rows("ledger", "pair"), list[nullspace.Transfer])


assert_type(next(run.history().rows("turns")), nullspace.Turn)
assert_type(next(run.history().rows("calls")), rows.Attempt)


def count(table: rows.TableName) -> int:
    return len(list(run.history().rows(table)))


@research.measure("woken")
def woken(subject: research.Subject) -> int:
    return sum(row.cause == "addressed" for row in subject.rows("wakeups"))


class Plan(TypedDict, total=False):
    done: int


@residents.runtime("typed")
class Typed:
    async def decide(self, context: Context[Plan]) -> Continue | ChooseNext[Plan] | Wait[Plan]:
        assert_type(context.agenda.get("done", 0), int)
        if context.agenda:
            return Wait(for_seconds=1, agenda=Plan(done=2))
        return ChooseNext(Plan(done=0))

    async def execute_step(self, context: Context[Plan], step: str) -> Done[Plan]:
        return Done(step, agenda={"done": 1})


class Untyped:
    async def decide(self, context: Context) -> Decision:
        return Wait(agenda=[1]) if context.agenda["anything"] else Continue({"say": "Hello."})

    async def execute_step(self, context: Context, step: Any) -> Done:
        return Done(agenda={"anything": 1})


runtimes: list[residents.Runtime] = [Typed(), Untyped()]
