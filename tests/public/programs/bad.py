"""Mistakes that a type checker must report, one on each marked line. This file is checked, and never run."""

from typing import TypedDict

import nullspace
from nullspace import Observation, Speak, environments, research, residents, testing
from nullspace.residents import ChooseNext, Context, Done, Wait

scenario = nullspace.build_scenario(untill=3)  # mistake
nullspace.build_scenario(until=3, entities=["Ada"])  # mistake
nullspace.amend_scenario(scenario, entites=[])  # mistake

run = nullspace.run(scenario)
nullspace.run(scenario, max_spnd="$1")  # mistake
nullspace.run(scenario, threads="no")  # mistake
nullspace.run(scenario, model_provider="local")  # mistake
nullspace.resume("pair.db", max_spend=2.5)  # mistake
nullspace.ask("pair.db", "Why?", off="Ada")  # mistake
research.sweep(scenario, modle="local/small")  # mistake
research.fork("pair.db", cycle=1, mind={})  # mistake


async def awaited() -> None:
    await nullspace.run_async(scenario, max_spnd="$1")  # mistake
    await nullspace.resume_async("pair.db", max_spnd="$1")  # mistake
    await nullspace.ask_async("pair.db", "Why?", max_spnd="$1")  # mistake
    await testing.run_scenario(scenario, max_spnd="$1")  # mistake
    played = await testing.run_scenario(scenario)
    print(played.rows("turns")[0].text)  # mistake


def no_mind(count: int, text: str) -> bytes:
    return b""


async def answers_nothing(observation: Observation) -> None:
    pass


class NotCallable:
    pass


nullspace.run(scenario, minds={"a": no_mind})  # mistake
nullspace.run(scenario, minds={"a": answers_nothing})  # mistake
nullspace.run(scenario, minds={"a": NotCallable})  # mistake
nullspace.mind("a")(no_mind)  # mistake
residents.runtime("a")(NotCallable)  # mistake
research.measure("a")(no_mind)  # mistake
environments.environment("a")(NotCallable)  # mistake
Speak(text="Hello.", to="Bo")  # mistake

run.history().rows("mesages")  # mistake
print(next(run.history().rows("messages")).txt)  # mistake


class Plan(TypedDict, total=False):
    done: int


def reads(context: Context[Plan]) -> object:
    return context.agenda["dnoe"]  # mistake


def saves() -> Done[Plan]:
    return Done(agenda={"done": "all"})  # mistake


def waits() -> Wait[Plan]:
    return Wait(agenda={"dnoe": 1})  # mistake


ChooseNext({"a set", "is not JSON"})  # mistake
