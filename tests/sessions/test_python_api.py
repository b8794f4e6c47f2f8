import asyncio
import sys
import threading

import attrs
import pytest
import trio

import nullspace
from nullspace_actors.actions.base import ACTIONS, Action
from nullspace_actors.history.effects import Paid

ONE = "{until: {turns: 2}, entities: [{name: Ada, mind: %s}]}"


def plain(observation, word="plain"):
    return nullspace.Speak(text=word)


async def asynchronous(observation):
    return {"action": "speak", "text": "async"}


class Counting:
    def __init__(self, start=0):
        self.count = start

    def __call__(self, observation):
        self.count += 1
        return nullspace.Speak(text=str(self.count))


@attrs.frozen
class Typed:
    word: str

    async def __call__(self, observation):
        return nullspace.Speak(text=self.word)


@pytest.mark.parametrize(
    ("source", "options", "said"),
    [
        (plain, "{}", ["plain", "plain"]),
        (plain, "{word: other}", ["other", "other"]),
        (asynchronous, "{}", ["async", "async"]),
        (lambda observation: asynchronous(observation), "{}", ["async", "async"]),
        (Counting, "{start: 5}", ["6", "7"]),
        (Typed, "{word: 007}", ["007", "007"]),
    ],
)
def test_kinds_of_mind(play, source, options, said):
    run = play(ONE % f"{{name: m, options: {options}}}", minds={"m": source})
    assert [message.text for message in run.history().messages] == said


@pytest.mark.parametrize(
    ("mind", "complaint"),
    [("plian", r"scenario.yaml:1: .*unknown mind 'plian'"), ("{name: m, options: {wrod: x}}", "wrod")],
)
def test_a_wrong_mind_is_refused_before_anything_is_written(play, tmp_path, mind, complaint):
    with pytest.raises(nullspace.BadInput, match=complaint):
        play(ONE % mind, minds={"m": plain})
    assert list(tmp_path.glob("*.db")) == []


def test_the_default_store_is_a_new_file_each_time(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenario = nullspace.build_scenario(name="../a b", until=1, entities=[{"name": "Ada"}])
    stores = [nullspace.run(scenario).db for _ in range(2)]
    assert stores == [tmp_path / "nullspace-runs/a-b.db", tmp_path / "nullspace-runs/a-b-2.db"]
    assert nullspace.read_run(stores[0]).turns == 1


def test_it_runs_where_an_asyncio_loop_is_running_as_in_a_notebook(play):
    async def cell():
        return play(ONE % "m", minds={"m": plain})

    assert asyncio.run(cell()).turns == 2


@pytest.mark.parametrize("copies", [1, 20])
async def test_cancelling_inside_trio_leaves_a_run_that_resumes_to_the_same_history(tmp_path, copies):
    scope, calls = trio.CancelScope(), []

    async def chancy(observation):
        calls.append(observation)
        if len(calls) == 15 * copies:
            scope.cancel()
        count = (observation.mind_state or 0) + observation.random().randrange(9)
        return nullspace.Reply(nullspace.Speak(text=f"{count} {observation.seen}"), mind_state=count, takes_ms=2500)

    scenario = nullspace.build_scenario(
        copies=copies,
        until={"turns": 40},
        entities=[{"name": name, "mind": "m"} for name in "ABC"],
        events=[{"at": at, "say": "tick"} for at in range(100)],
    )
    with scope:
        await nullspace.run_async(scenario, db=tmp_path / "cut.db", minds={"m": chancy})
    assert 0 < nullspace.read_run(tmp_path / "cut.db").turns < 40 * copies
    resumed = await nullspace.resume_async(tmp_path / "cut.db", minds={"m": chancy})
    whole = await nullspace.run_async(scenario, db=tmp_path / "whole.db", minds={"m": chancy})
    assert resumed.sessions == whole.sessions


def test_a_mind_that_does_not_answer_times_out_and_holds_up_no_other_session(play):
    released = threading.Event()

    def blocking(observation):
        if observation.session == "scenario-1" and observation.turn == 0:
            released.wait()
        return nullspace.Wait()

    async def swallowing(observation):
        try:
            await trio.sleep_forever()
        except trio.Cancelled:
            return nullspace.Wait()

    text = "{copies: 2, until: {turns: 2}, session: {turn_timeout: %s}, entities: [{name: Ada, mind: m}]}"
    run = play(text % "1s", minds={"m": blocking})
    released.set()
    assert [turn.status for turn in run.history("scenario-1").turns] == ["failed", "executed"]
    assert "timed out" in run.history("scenario-1").turns[0].reason
    assert [turn.status for turn in run.history("scenario-2").turns] == ["executed", "executed"]
    assert {turn.status for turn in play(text % "1ms", minds={"m": swallowing}).history("scenario-1").turns} == {
        "failed"
    }


@pytest.mark.parametrize(
    "source", [lambda _: sys.exit(3), lambda _: nullspace.Reply(nullspace.Wait(), mind_state={1j})]
)
def test_whatever_a_mind_does_wrong_fails_only_its_turn(play, source):
    run = play("{until: {cycles: 1}, entities: [{name: Ada, mind: m}, {name: Bo}]}", minds={"m": source})
    assert {turn.entity: turn.status for turn in run.history().turns} == {"Ada": "failed", "Bo": "executed"}


@pytest.mark.parametrize(("crashes", "turns", "reason"), [(2, 3, None), (99, 1, "crashed")])
def test_a_session_that_crashes_is_restored_and_its_neighbour_is_untouched(play, monkeypatch, crashes, turns, reason):
    attempts = []

    @attrs.frozen(kw_only=True)
    class Overdraw(Action):
        kind = "overdraw"

        def perform(self, acting):
            if acting.state.name == "scenario-1" and acting.entity.turns == 1 and len(attempts) < crashes:
                attempts.append(acting)
                return (Paid("treasury", "compute", 5, "a bug"),)
            return ()

    monkeypatch.setitem(ACTIONS.entries, "overdraw", Overdraw)
    run = play("{copies: 2, until: {turns: 3}, entities: [{name: Ada, repeat: true, script: [{action: overdraw}]}]}")
    assert [(each.turns, each.reason, each.treasury) for each in run.sessions] == [(turns, reason, 0), (3, None, 0)]
    assert len(attempts) == min(crashes, 4)


class Down(nullspace.CallingMind):
    def plan(self, observation):
        async def send():
            if observation.messages:
                raise nullspace.TurnFailed("the service is down")
            return nullspace.Speak(text="Hello.")

        return nullspace.Call(send)


def test_a_run_shows_that_a_suspension_cut_it_short(tmp_path):
    scenario = nullspace.build_scenario(until={"turns": 50}, entities=[{"name": "Ada", "mind": "down"}])
    run = nullspace.run(scenario, db=tmp_path / "run.db", minds={"down": Down})
    assert run.turns == 6 and "1 of its entities suspended" in repr(run)


def test_a_calling_mind_on_asyncio_is_refused_before_the_run(tmp_path):
    nullspace.mind("down_on_asyncio", loop="asyncio")(type("OnAsyncio", (Down,), {}))
    scenario = nullspace.build_scenario(until={"turns": 1}, entities=[{"name": "Ada", "mind": "down_on_asyncio"}])
    with pytest.raises(nullspace.BadInput, match="a CallingMind runs on trio"):
        nullspace.run(scenario, db=tmp_path / "run.db")
    assert not (tmp_path / "run.db").exists()
