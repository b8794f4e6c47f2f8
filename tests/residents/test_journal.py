import attrs
import pytest
import trio
from resident_fakes import Outbox, Plan, at, publish, run, started, taking

from nullspace_actors.errors import CannotContinue
from nullspace_actors.residency.decisions import Continue, Done
from nullspace_actors.residency.results import NotSent, ResidencyStopped, Waiting


def publisher(step=publish):
    return Plan(Continue("post"), step=step)


async def deliveries(state):
    return [(row.delivery, row.settled_by) for row in (await state.record()).publications]


async def restart(state):
    await trio.sleep(60)
    await state.start()


async def test_the_intent_is_on_record_before_the_send(autojump_clock, nursery):
    state, seen = await started(), []

    async def look(publication):
        seen.extend(await deliveries(state))

    await run(state, publisher(), nursery, board=Outbox(before=look))
    assert seen == [("intended", None)]
    assert await deliveries(state) == [("sent", "sender")]
    assert (await state.load()).previous == {"id": 1}


async def test_a_key_is_sent_once_and_a_deliberate_repeat_twice(autojump_clock, nursery):
    async def step(context):
        return Done([await context.guard.publish("hello", key=key) for key in ("a", "a", None, None)])

    state = await started()
    await run(state, publisher(step), nursery)
    assert [receipt["id"] for receipt in (await state.load()).previous] == [1, 1, 2, 3]


@pytest.mark.parametrize(
    ("fault", "expected"),
    [("before", [("not_sent", "reconciliation"), ("sent", "sender")]), ("after", [("sent", "reconciliation")])],
)
async def test_a_failed_send_is_uncertain_and_reconciled_before_the_next_attempt(
    autojump_clock, nursery, fault, expected
):
    state, board = await started(), Outbox(**{fault: ConnectionError("reset")})
    result = await run(state, publisher(), nursery, board=board)
    assert (result.kind, result.uncertain, (await state.load()).lease_until_ms) == ("blocked", True, 60_000)
    setattr(board, fault, None)
    await restart(state)
    assert await run(state, publisher(), nursery, board=board) == Waiting("done")
    assert (len(board.keys), await deliveries(state)) == (1, expected)


async def test_a_certain_refusal_is_not_uncertain(autojump_clock, nursery):
    state = await started()
    result = await run(state, publisher(), nursery, board=Outbox(before=NotSent("too long")))
    assert (result.kind, result.uncertain, await deliveries(state)) == ("blocked", False, [("not_sent", "sender")])


@pytest.mark.parametrize(("sent", "sends"), [(True, 1), (False, 2)])
async def test_where_the_receiver_cannot_say_only_the_operator_can(autojump_clock, nursery, sent, sends):
    state, board = await started(), Outbox(after=ConnectionError(), can_say=False)
    await run(state, publisher(), nursery, board=board)
    with pytest.raises(CannotContinue, match="may yet go out"):
        await state.resolve(board.keys[0], sent=False)
    board.after = None
    await restart(state)
    result = await run(state, plan := publisher(), nursery, board=board)
    assert (result.kind, result.reason, plan.contexts) == ("blocked", "unreconciled", [])
    await state.resolve(board.keys[0], sent=sent)
    assert (await state.load()).status == "blocked"
    await state.start()
    assert await run(state, plan, nursery, board=board) == Waiting("done")
    assert len(board.keys) == sends


async def test_a_late_receipt_is_audited_and_changes_nothing_else(autojump_clock, nursery):
    async def dawdle(publication):
        with trio.CancelScope(shield=True):
            await trio.sleep(45)

    state = await started()
    result = await run(state, publisher(), nursery, board=Outbox(after=dawdle))
    assert (result.kind, result.uncertain, trio.current_time()) == ("blocked", True, 30)
    before = await state.load()
    await trio.sleep(100)
    receipt, _ = (await state.record()).audit
    assert (receipt.t_ms, receipt.kind, receipt.detail) == (45_000, "late_receipt", '{"id":1}')
    assert await state.load() == attrs.evolve(before, late_receipt_json='{"id":1}')
    with pytest.raises(CannotContinue, match="it did go out"):
        await state.resolve(receipt.key, sent=False)
    await state.resolve(receipt.key, sent=True)
    assert (await state.load()).late_receipt_json is None


async def test_nothing_is_sent_after_a_stop(autojump_clock, nursery):
    state, board, abort = await started(), Outbox(), trio.CancelScope()
    at(nursery, 5, abort.cancel)
    await run(state, publisher(taking(10, publish, ignores_cancel=True)), nursery, board=board, abort=abort)
    await trio.sleep(60)
    (late,) = (await state.record()).audit
    assert board.keys == []
    assert late.detail.startswith(ResidencyStopped.code)


async def test_a_stop_between_intent_and_send_withdraws_the_intent(autojump_clock, nursery):
    state, board = await started(), Outbox()
    intend = state.intend

    async def intend_then_stop(*arguments):
        publication = await intend(*arguments)
        await state.stop()
        return publication

    state.intend = intend_then_stop
    result = await run(state, publisher(), nursery, board=board)
    assert (result.kind, result.uncertain, board.keys) == ("stopped", False, [])
    assert await deliveries(state) == [("not_sent", "sender")]


async def test_a_step_that_hides_a_failed_send_cannot_carry_on(autojump_clock, nursery):
    async def careless(context):
        try:
            return await publish(context)
        except ConnectionError:
            return Done()

    result = await run(
        await started(), publisher(careless), nursery, board=Outbox(after=ConnectionError(), can_say=False)
    )
    assert (result.kind, result.reason, result.uncertain) == ("blocked", "unreconciled", True)
