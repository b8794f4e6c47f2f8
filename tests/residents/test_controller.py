import math
import sys

import pytest
import trio
from resident_fakes import OWNER, Plan, at, run, started, taking

from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.residency.decisions import ChooseNext, Continue, Done, Wait
from nullspace_actors.residency.limits import Limits
from nullspace_actors.residency.results import Blocked, Refused, Stopped, Waiting, Yielded
from nullspace_actors.residents.controller import Controller

WORK = Continue("work")


async def test_steps_follow_each_other_with_no_pause(autojump_clock, nursery):
    state = await started()
    assert await run(state, Plan(*[WORK] * 30), nursery) == Yielded("max_steps")
    (row,) = (await state.record()).runs
    assert (row.steps, row.decisions, row.ended_ms, row.lease_until_ms) == (20, 20, 0, None)


async def test_a_completed_project_leads_to_a_new_direction(autojump_clock, nursery):
    state = await started()
    step = {"agenda": {"project": None}, "projectComplete": True}
    plan = Plan(WORK, {"kind": "choose-next", "agenda": {"project": "glossary"}}, step=step)
    assert await run(state, plan, nursery) == Waiting("done")
    assert [(context.agenda, context.previous) for context in plan.contexts] == [
        ({}, None),
        ({"project": None}, {"projectComplete": True}),
        ({"project": "glossary"}, {"projectComplete": True}),
    ]


async def test_a_wait_saves_and_releases(autojump_clock, nursery):
    state = await started()
    result = await run(state, Plan({"kind": "wait", "until": 300, "reason": "quiet", "agenda": ["read"]}), nursery)
    residency = await state.load()
    assert result == Waiting("quiet", 300)
    assert (residency.agenda, residency.lease_until_ms, residency.due_ms()) == (["read"], None, 300_000)


async def test_the_agenda_and_previous_result_survive_a_yield(autojump_clock, nursery):
    state = await started()
    await run(state, Plan(WORK, step=Done("found", {"n": 1})), nursery, limits=Limits(max_steps=1))
    await run(state, plan := Plan(), nursery)
    assert (plan.contexts[0].agenda, plan.contexts[0].previous) == ({"n": 1}, "found")


async def test_endless_choosing_is_blocked_and_stays_blocked(autojump_clock, nursery):
    state = await started()
    plan = Plan(*[ChooseNext({})] * 39, WORK, *[ChooseNext({})] * 50)
    result = await run(state, plan, nursery)
    assert (result.kind, result.reason, len(plan.contexts)) == ("blocked", "max_decisions", 80)
    assert await run(state, plan, nursery) == result
    assert len(plan.contexts) == 80


async def test_max_run_yields_after_a_step_and_blocks_without_one(autojump_clock, nursery):
    assert await run(await started(), Plan(*[WORK] * 9, step=taking(24)), nursery) == Yielded("max_run")
    assert trio.current_time() == 120
    result = await run(await started(), Plan(*[taking(25, ChooseNext({}))] * 9), nursery)
    assert (result.kind, result.reason, trio.current_time()) == ("blocked", "max_run", 245)


async def test_a_step_that_ignores_cancellation_holds_the_lease_to_its_expiry(autojump_clock, nursery):
    state = await started()
    result = await run(state, Plan(WORK, step=taking(45, Done(agenda="late"), ignores_cancel=True)), nursery)
    assert (result.kind, result.uncertain, trio.current_time()) == ("blocked", True, 30)
    await trio.sleep_until(50)
    await state.stop()
    await state.start()
    assert (await run(state, Plan(), nursery)).reason == "lease_held"
    await trio.sleep_until(70)
    assert (await state.load()).due_ms() is None
    await state.start()
    assert await run(state, Plan(), nursery) == Waiting("done")
    record = await state.record()
    assert [row.lease_until_ms for row in record.runs] == [60_000, None, None]
    assert [(row.t_ms, row.kind) for row in record.audit] == [(45_000, "late_result")]
    assert (await state.load()).agenda == {}


@pytest.mark.parametrize(
    ("takes", "ignores", "ends", "uncertain"), [(20, False, 5, False), (5.5, True, 5.5, False), (20, True, 6, True)]
)
async def test_the_abort_scope_is_a_durable_stop(autojump_clock, nursery, takes, ignores, ends, uncertain):
    state, abort = await started(), trio.CancelScope()
    at(nursery, 5, abort.cancel)
    plan = Plan(WORK, step=taking(takes, Done(agenda="late"), ignores_cancel=ignores))
    result = await run(state, plan, nursery, abort=abort)
    residency = await state.load()
    assert (result.kind, result.reason, result.uncertain) == ("stopped", "aborted", uncertain)
    assert trio.current_time() == ends
    assert (residency.status, residency.generation, residency.agenda) == ("stopped", 2, {})
    assert residency.lease_until_ms == (60_000 if uncertain else None)


async def test_a_scope_that_was_cancelled_beforehand_lets_no_callback_run(autojump_clock, nursery):
    state, abort, plan = await started(), trio.CancelScope(), Plan()
    abort.cancel()
    assert (await run(state, plan, nursery, abort=abort)).kind == "stopped"
    assert not plan.contexts


@pytest.mark.parametrize(("ignores", "ends", "due_ms"), [(False, 5, 0), (True, 6, 60_000)])
async def test_other_cancellation_is_a_shutdown(autojump_clock, nursery, ignores, ends, due_ms):
    state = await started()
    with trio.move_on_after(5) as scope:
        await run(state, Plan(WORK, step=taking(20, ignores_cancel=ignores)), nursery)
    residency = await state.load()
    assert scope.cancelled_caught
    assert (trio.current_time(), residency.generation, residency.due_ms()) == (ends, 1, due_ms)
    await trio.sleep_until(60)
    await run(state, plan := Plan(), nursery)
    assert plan.contexts[0].interrupted_step == "work"


async def test_a_stop_refuses_the_next_save(autojump_clock, nursery):
    state = await started()
    at(nursery, 5, state.stop)
    result = await run(state, Plan(WORK, step=taking(10, Done(agenda="late"))), nursery)
    assert (result.kind, result.reason, (await state.load()).agenda) == ("stopped", "operator_stop", {})


async def test_a_stale_generation_and_another_owner_are_refused(autojump_clock, nursery):
    state = await started()
    await state.stop()
    generation = await state.start(OWNER)
    controller = Controller(state, plan := Plan(), nursery=nursery)
    assert (await controller.run(owner=OWNER, generation=generation - 1)).kind == "stopped"
    assert (await controller.run(owner="other", generation=generation)).reason == "wrong_owner"
    with pytest.raises(CannotContinue, match="bound to 'runner'"):
        await state.start("other")
    assert not plan.contexts
    await state.bind("other", replace=True)
    assert await controller.run(owner="other", generation=await state.start()) == Waiting("done")


async def test_a_stale_worker_neither_saves_over_its_successor_nor_frees_its_lease(autojump_clock):
    state = await started()
    stale = await state.begin(OWNER, 1, 60_000)
    await trio.sleep(60)
    with pytest.raises(Refused, match="lease_lost"):
        await state.renew(stale, 60_000, "decide", 0, None)
    successor = await state.begin(OWNER, 1, 60_000)
    await state.save_agenda(successor, '"new"')
    before = await state.load()
    with pytest.raises(Refused, match="lease_lost"):
        await state.save_agenda(stale, '"old"')
    assert isinstance(await state.end(stale, Yielded("max_steps")), Stopped)
    await state.abort(stale)
    assert successor.token > stale.token
    assert await state.load() == before


def circular():
    loop = []
    loop.append(loop)
    return loop


def spoil(context):
    context.agenda["good"] = False
    raise KeyError("boom")


@pytest.mark.parametrize(
    ("decision", "step", "cause"),
    [
        ({"kind": "dance"}, None, "unknown decision kind 'dance'"),
        ({"kind": ["wait"]}, None, "unknown decision kind"),
        ({"kind": "wait", "untill": 5}, None, "has no 'untill'"),
        ({"kind": "continue"}, None, "needs a step"),
        (None, None, "decide must return"),
        (Wait(until=0, agenda="bad"), None, "in the future"),
        (Wait(for_seconds=-math.inf), None, "in the future"),
        (Wait(until=math.nan), None, "number of seconds"),
        (Wait(until="5"), None, "number of seconds"),
        (Wait(until=1.8e12), None, "times are in seconds"),
        (Wait(until=10**400), None, "times are in seconds"),
        (Wait(reason=5), None, "must be text"),
        (ChooseNext({"x": math.nan}), None, "agenda cannot be stored"),
        (ChooseNext({1: 2}), None, "agenda cannot be stored"),
        (ChooseNext({"a set"}), None, "agenda cannot be stored"),
        (ChooseNext("\ud800"), None, "agenda cannot be stored"),
        (ChooseNext(circular()), None, "agenda cannot be stored"),
        (ChooseNext("x" * 300_000), None, "agenda is too large"),
        (spoil, None, "decide raised KeyError: 'boom'"),
        (WORK, ValueError("\ud800"), "execute_step raised ValueError"),
        (WORK, lambda context: sys.exit(3), "execute_step raised SystemExit"),
        (WORK, CannotContinue("no key"), "no key"),
        (WORK, Refused(Blocked("quota", "the day's is used up")), "used up"),
        (WORK, lambda context: None, "execute_step must return"),
        (WORK, Done(math.inf, agenda="bad"), "result cannot be stored"),
    ],
)
async def test_a_bad_answer_blocks_with_its_cause_and_keeps_the_agenda(autojump_clock, nursery, decision, step, cause):
    state = await started()
    result = await run(state, Plan(ChooseNext({"good": True}), decision, step=step), nursery)
    residency = await state.load()
    assert isinstance(result, Blocked)
    assert cause in result.detail
    assert (result.uncertain, residency.agenda, residency.lease_until_ms) == (False, {"good": True}, None)


@pytest.mark.parametrize("wrong", [{"lease": 30}, {"max_steps": 0}, {"max_steps": 2.5}, {"max_run": math.nan}])
def test_limits_are_checked(wrong):
    with pytest.raises(BadInput, match=next(iter(wrong))):
        Limits(**wrong)
