"""Each test breaks the production code in one way, and the simulator has to find out, and say which rule broke."""

import contextlib
import functools

import attrs
import simulated
from planting import caught

import nullspace
from nullspace.testing import run_scenario, sweep
from nullspace_actors.history import fold
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.residency import facts, leases
from nullspace_actors.residency.state import Residency
from nullspace_actors.residents import guard
from nullspace_actors.residents.state import ResidentState
from nullspace_actors.rules import gate, ledger, schedule, wakeups
from nullspace_actors.sessions import replies
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.metered_call import MeteredCall
from stores import Store, commands
from stores import leases as writer_leases
from stores.files import StoreFailed
from supervisors.worker import Worker


def test_a_lease_released_on_a_time_out(plant):
    @plant(leases)
    def end(original, *arguments):
        ended = original(*arguments)
        return [attrs.evolve(each, lease_until_ms=None) if each.reason == "max_step" else each for each in ended]

    assert len(caught(simulated.resident, "uncertain-lease-kept")) == 1


def test_check_then_save(plant):
    @plant(ResidentState)
    async def save_agenda(original, state, lease, agenda_json, previous_json=None):
        await state.check(lease)
        await state.apply(lambda residency, now_ms: [facts.Saved(lease.token, agenda_json, previous_json)])

    assert caught(simulated.resident, "no-stale-commit", sweep, faults="stop") == ["stop"]


def test_a_lease_taken_from_a_live_run(plant):
    @plant(Residency)
    def due_ms(original, residency):
        return 0 if residency.run else original(residency)

    @plant(leases)
    def begin(original, residency, *arguments):
        return original(attrs.evolve(residency, lease_until_ms=None), *arguments)

    assert caught(simulated.resident, "one-lease", sweep, faults="rival", at="step") == ["rival"]


def test_a_skipped_reconciliation(plant):
    @plant(guard)
    async def ask_receiver(original, receivers, publication):
        return None

    assert len(caught(simulated.resident, "at-most-one-effect")) == 1


def test_a_doubt_taken_for_a_delivery(plant):
    @plant(guard)
    async def ask_receiver(original, receivers, publication):
        return "{}"

    assert caught(simulated.resident, "at-most-one-effect", sweep, faults="crash", at="intent") == ["crash"]


def test_a_blocked_resident_that_restarts_itself(plant):
    @plant(leases)
    def end(original, *arguments):
        return [
            attrs.evolve(each, status="interrupted") if each.status == "blocked" else each
            for each in original(*arguments)
        ]

    assert len(caught(simulated.resident, "stop-holds")) == 1


def test_a_wait_that_no_message_ends(plant):
    @plant(Residency)
    def due_ms(original, residency):
        return original(attrs.evolve(residency, inbox=()))

    assert caught(simulated.resident, "no-lost-wake-up") == []


def test_a_stop_that_does_not_fence(plant):
    @plant(commands)
    def overtaken(original, db, last_known):
        return set()

    assert caught(simulated.board, "no-stale-commit", sweep, faults="stop") == ["stop"]


def test_a_charged_crash(plant):
    @plant(LiveSession)
    def end_turn(original, session, turn, event):
        original(session, turn, attrs.evolve(event, charge=1))

    @plant(TurnEnded)
    def _count_failure(original, event, state, entity):
        ledger.charge(state, entity.name, entity.account, event.charge)
        original(event, state, entity)

    assert len(caught(simulated.room, "failed-is-free")) == 1


def test_a_rejected_turn_that_keeps_its_note(plant):
    @plant(replies)
    def conclude(original, turn, now_ms, reply, action, *rest):
        return attrs.evolve(original(turn, now_ms, reply, action, *rest), note=getattr(action, "remember", None))

    assert caught(simulated.room, "rejected-has-no-effect", sweep, faults="garbage:5", at="think") == ["garbage"]


def test_a_swallowed_cancel(plant):
    @plant(Worker)
    def interrupt(original, worker):
        pass

    assert caught(simulated.room, "stop-holds", sweep, faults="cancel") == ["cancel"]


def test_a_wake_up_dropped_during_a_turn(plant):
    @plant(wakeups)
    def wake(original, state, entity, *rest):
        if not (state.turn and state.turn.entity == entity.name):
            original(state, entity, *rest)

    assert caught(simulated.room, "no-lost-wake-up") == []


def test_a_bell_that_is_not_rung_on_the_wall_clock(plant):
    @plant(LiveSession)
    def record(original, session, event):
        wake_signal, session.changed = session.changed, session.clock.wake_signal()
        original(session, event)
        session.changed = wake_signal

    events = [{"at": "5s", "say": {"text": "wake up", "to": ["Ada"]}}]
    scenario = nullspace.build_scenario(until="30s", entities=[{"name": "Ada", "heartbeat": "10s"}], events=events)
    assert caught(lambda: run_scenario(scenario, clock="wall"), "no-lost-wake-up") == []


def test_two_turns_in_one_cycle(plant):
    @plant(schedule)
    def shuffled(original, *arguments):
        order = original(*arguments)
        return [*order, order[0]]

    assert caught(simulated.room, "one-turn-per-cycle") == []


def test_a_hold_that_a_failed_turn_keeps(plant):
    @plant(MeteredCall)
    def settle(original, metered, *, answered):
        if answered:
            original(metered, answered=answered)

    assert len(caught(simulated.room, "hold-resolves-once")) == 1


def test_a_turn_left_open_by_a_crash(plant):
    @plant(LiveSession)
    def recover(original, session):
        pass

    assert caught(simulated.calls, "hold-resolves-once", sweep, faults="crash", at="model_call") == ["crash"]


def test_a_call_made_before_its_record_is_durable(plant):
    @plant(LiveSession)
    async def durable(original, session):
        session.journal.release(session.state)

    assert caught(simulated.calls, "intent-before-send") == []


def test_a_charge_that_is_not_debited(plant):
    @plant(ledger)
    def charge(original, state, spender, account, amount, top_up):
        original(state, spender, account, amount, top_up)
        state.balances[account] += amount if state.turns == 5 else 0

    assert caught(simulated.room, "ledger-balances") == []


def test_a_cap_that_forgets_the_turn_in_hand(plant):
    @plant(gate)
    def check(original, state, now_ms, wanted, others=()):
        return original(state, now_ms, attrs.evolve(wanted, amount=0), others)

    assert caught(simulated.room, "caps-hold") == []


def test_a_store_error_taken_for_success(plant):
    @plant(Store)
    async def transact(original, store, job):
        if job.__name__ != "write":
            return await original(store, job)
        with contextlib.suppress(StoreFailed):
            return await original(store, job)
        store._refusal = None

    assert caught(simulated.room, "nothing-lost", sweep, faults="full", at="commit") == ["full"]


def test_a_writer_that_outlives_its_lease(plant):
    @plant(writer_leases)
    def renew(original, *arguments):
        with contextlib.suppress(writer_leases.LeaseLost):
            original(*arguments)

    scenario = nullspace.build_scenario(until="2m", entities=[{"name": "Ada", "heartbeat": "1m", "first_turn": "1m"}])
    trial = functools.partial(run_scenario, scenario, clock="wall")
    # The log's unique key is a second fence, and turns the stale write into an error.
    assert caught(trial, "no-crash", sweep, faults="pause:45", at="commit") == ["pause"]


def test_a_session_run_without_its_lease(plant):
    @plant(writer_leases)
    def claim(original, *arguments):
        pass

    assert caught(simulated.room, "no-stale-commit") == []


def test_a_stop_that_nobody_reads(plant):
    @plant(commands)
    def waiting(original, *arguments):
        return []

    scenario = nullspace.build_scenario(until="5m", entities=[{"name": "Ada"}])
    assert caught(lambda: run_scenario(scenario, clock="wall"), "stop-holds", sweep, faults="stop") == ["stop"]


def test_a_snapshot_that_leaves_something_out(plant):
    @plant(fold)
    def snapshot(original, state):
        return original(attrs.evolve(state, seed=state.seed + 1))

    assert len(caught(simulated.room, "same-history")) == 1


def test_a_restart_that_changes_the_history(plant):
    @plant(LiveSession)
    def recover(original, session):
        session.state.seed += session.state.turns > 0
        original(session)

    assert len(caught(simulated.room, "same-history")) == 1
