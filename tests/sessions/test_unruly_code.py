"""Users' code that hangs, or raises what is no `Exception`, costs its own turn and nothing more."""

import asyncio
import threading

import attrs
import pytest

import nullspace
from nullspace.environments import Environment
from nullspace.testing import verify
from nullspace_actors.environments.protocol import ENVIRONMENTS
from nullspace_actors.residents.custom import RUNTIMES

ERRORS = [asyncio.CancelledError(), SystemExit(3), BaseExceptionGroup("many", [asyncio.CancelledError()])]
every_error = pytest.mark.parametrize("error", ERRORS, ids=["cancelled", "exit", "group"])
GAME = """
    until: {turns: 3}
    session: {turn_timeout: 0.5s}
    environment: counting
    entities: [{name: Ada, repeat: true, script: [{action: env_act, move: add}]}]
"""


def failing_once(error):
    left = [error]

    def fail(*_):
        if left:
            raise left.pop()

    return fail


def register_game(monkeypatch, *, play=lambda: None, view=lambda: None):
    @attrs.frozen
    class Counting(Environment):
        def rules(self):
            return "Add one."

        def start(self, game, rng):
            pass

        def view(self, game, player):
            view()
            return {}

        def moves(self, game, player):
            return ["add"]

        def play(self, game, moves, rng):
            game.scores["Ada"] += 1
            play()

    monkeypatch.setitem(ENVIRONMENTS.entries, "counting", Counting)


def statuses(run):
    assert verify(run.db).violations == []
    return [turn.status for turn in run.history().turns]


@every_error
@pytest.mark.parametrize("where", ["def", "async def", "__init__", "recall", "plan", "send"])
def test_a_mind(play, where, error):
    fail = failing_once(error)

    def plain(observation):
        return fail() or nullspace.Wait()

    async def waiting(observation):
        return plain(observation)

    class Calling(nullspace.CallingMind):
        def __init__(self):
            self.at("__init__")

        def at(self, place):
            return fail() if place == where else None

        async def recall(self, observation):
            self.at("recall")

        def plan(self, observation):
            return self.at("plan") or nullspace.Call(self.send)

        async def send(self):
            return self.at("send") or nullspace.Wait()

    mind = {"def": plain, "async def": waiting}.get(where, Calling)
    run = play("{until: {turns: 3}, entities: [{name: Ada, mind: mine}]}", minds={"mine": mind})
    assert statuses(run) == ["failed", "executed", "executed"]


@every_error
@pytest.mark.parametrize("where", ["play", "view"])
def test_an_environment(play, monkeypatch, where, error):
    register_game(monkeypatch, **{where: failing_once(error)})
    assert statuses(play(GAME)) == ["failed", "executed", "executed"]


@every_error
@pytest.mark.parametrize("where", ["__init__", "decide", "aclose"])
def test_a_runtime(play, monkeypatch, where, error):
    class Runtime:
        def __init__(self):
            self.at("__init__")

        def at(self, place):
            if place == where:
                raise error

        async def decide(self, context):
            return self.at("decide") or {"kind": "wait", "reason": "done"}

        async def aclose(self):
            self.at("aclose")

        execute_step = decide

    monkeypatch.setitem(RUNTIMES.entries, "mine", Runtime)
    run = play("{until: {turns: 3}, entities: [{name: Ada}], residents: [{name: Iris, runtime: mine}]}")
    assert statuses(run) == ["executed"] * 3
    assert run.sessions[0].finished
    blocked = [event.reason for event in run.history().events if event.kind == "blocked"]
    assert blocked == ([] if where == "aclose" else ["error"])


def test_a_play_that_hangs_times_out_and_changes_nothing(play, monkeypatch):
    released, waits = threading.Event(), [60, 0.05, 0]  # hung, slow and quick
    register_game(monkeypatch, play=lambda: released.wait(waits.pop(0)))
    run = play(GAME)
    released.set()
    assert statuses(run) == ["failed", "executed", "executed"]
    assert run.history().turns[0].reason.startswith("timed out")
    assert [row.score for row in run.history().rows("scores")] == [2]
