"""A turn leaves no reference cycle, so its memory is freed at once and the garbage collector has no work."""

import gc

import pytest

import nullspace
from nullspace.models import Completion, Usage

HELLO = '{"action": "speak", "text": "Hello."}'


async def plain(observation):
    return HELLO


class Calling(nullspace.CallingMind):
    def plan(self, observation):
        async def send():
            return HELLO

        return nullspace.Call(send)


class Provider:
    async def complete(self, model, request, session):
        return Completion(HELLO, "complete", Usage(5, 5))


@pytest.mark.parametrize("order", ["shuffled", "together"])
@pytest.mark.parametrize("thinker", [{"mind": "plain"}, {"mind": "calling"}, {"model": "local/m"}], ids=str)
def test_more_turns_leave_no_more_garbage(tmp_path, thinker, order):
    def garbage_of(turns):
        entities = [{"name": "P", "count": 5, **thinker}]
        scenario = nullspace.build_scenario(until={"turns": turns}, entities=entities, phases=[{"order": order}])
        minds = {"plain": plain, "calling": Calling}
        gc.collect()
        gc.disable()
        try:
            assert nullspace.run(scenario, db=tmp_path / f"{turns}.db", minds=minds, model_provider=Provider()).ok
            return gc.collect()
        finally:
            gc.enable()

    few, many = garbage_of(20), garbage_of(220)
    assert many - few < 200
