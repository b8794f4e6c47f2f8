"""A turn or session leaves no reference cycle, so its memory is freed at once and the garbage collector has no work."""

import gc
import weakref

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


def garbage_of_run(db, **keys):
    scenario, minds = nullspace.build_scenario(**keys), {"plain": plain, "calling": Calling}
    gc.collect()
    gc.disable()
    try:
        run = nullspace.run(scenario, db=db, minds=minds, model_provider=Provider())
        assert run.ok
        return gc.collect()
    finally:
        gc.enable()


@pytest.mark.parametrize("order", ["shuffled", "together"])
@pytest.mark.parametrize("thinker", [{"mind": "plain"}, {"mind": "calling"}, {"model": "local/m"}], ids=str)
def test_more_turns_leave_no_more_garbage(tmp_path, thinker, order):
    def garbage_of(turns):
        entities = [{"name": "P", "count": 5, **thinker}]
        return garbage_of_run(
            tmp_path / f"{turns}.db", until={"turns": turns}, entities=entities, phases=[{"order": order}]
        )

    few, many = garbage_of(20), garbage_of(220)
    assert many - few < 200


@pytest.mark.parametrize("thinker", [{"mind": "plain"}, {"mind": "calling"}, {"model": "local/m"}], ids=str)
def test_more_sessions_leave_no_more_garbage(tmp_path, thinker):
    def garbage_of(copies):
        entities = [{"name": "P", "count": 3, **thinker}]
        return garbage_of_run(tmp_path / f"{copies}.db", until={"turns": 6}, entities=entities, copies=copies)

    few, many = garbage_of(5), garbage_of(55)
    assert many - few < 200


@pytest.mark.parametrize("mind", ["plain", "calling"])
def test_an_idle_entity_keeps_no_observation(tmp_path, mind):
    observed, kept = [], []

    def note(observation):
        kept.extend(each() for each in observed if each())
        observed.append(weakref.ref(observation))

    async def noting(observation):
        note(observation)
        return HELLO

    class Noting(Calling):
        def plan(self, observation):
            note(observation)
            return super().plan(observation)

    scenario = nullspace.build_scenario(until={"turns": 6}, entities=[{"name": "P", "count": 3, "mind": mind}])
    assert nullspace.run(scenario, db=tmp_path / "a.db", minds={"plain": noting, "calling": Noting}).ok
    assert len(observed) == 6 and not kept


@pytest.mark.parametrize(
    ("own", "copies", "during"),
    [((700, 10, 10), 1, 100_000), ((700, 10, 10), 300, 120_000), ((200, 2, 30), 300, 200), ((0, 0, 0), 1, 0)],
)
def test_a_run_collects_seldom_unless_the_program_has_chosen_otherwise(tmp_path, own, copies, during):
    seen, before = set(), gc.get_threshold()

    async def noting(observation):
        seen.add(gc.get_threshold()[0])
        return HELLO

    scenario = nullspace.build_scenario(until={"turns": 1}, entities=[{"name": "P", "mind": "noting"}], copies=copies)
    gc.set_threshold(*own)
    try:
        chosen = gc.get_threshold()
        nullspace.run(scenario, db=tmp_path / "a.db", minds={"noting": noting})
        assert (seen, gc.get_threshold()) == ({during}, chosen)
    finally:
        gc.set_threshold(*before)
