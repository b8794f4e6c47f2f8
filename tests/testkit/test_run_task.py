"""Plain trio code under faults: what is reported with no assertion, and what must never be."""

import asyncio
import contextlib
import inspect
import itertools
import os
import random
import uuid

import anyio
import outcome
import pytest
import trio

import nullspace
from nullspace.residents import Continue, Done, Wait
from nullspace.testing import (
    FakeProvider,
    TrialFailed,
    fuzz,
    moment,
    run_resident,
    run_scenario,
    run_task,
    simulate,
    sweep,
    under_faults,
    wire,
)
from nullspace_actors.bridge import call_in_asyncio

ONE_MIND = nullspace.build_scenario(until={"turns": 1}, entities=[{"name": "Ada", "mind": "own"}])


def as_task(code):
    return lambda: run_task(code)


def as_resident(code):
    class Runtime:
        async def decide(self, context):
            return Wait() if context.previous else Continue("work")

        async def execute_step(self, context, step):
            await code()
            return Done("done")

    return lambda: run_resident(Runtime)


def as_mind(code):
    async def mind(observation):
        await code()
        return nullspace.Wait()

    return lambda: run_scenario(ONE_MIND, minds={"own": mind})


def failure_of(trial, **options):
    with pytest.raises(TrialFailed) as found:
        under_faults(**options)(trial)()
    return found.value.failure


def marked_line(code):
    lines, first = inspect.getsourcelines(code)
    return f"test_run_task.py:{first + next(at for at, line in enumerate(lines) if '# here' in line)},"


async def swallows():
    with contextlib.suppress(BaseException):
        await trio.sleep(1)  # here


async def swallows_and_is_cancelled_later():
    await swallows()
    await trio.sleep(1)


async def returns_in_finally():
    try:
        await trio.sleep(1)  # here
    finally:
        return  # noqa: B012


async def swallows_a_group():
    with contextlib.suppress(BaseException):
        async with trio.open_nursery() as nursery:  # here
            nursery.start_soon(trio.sleep, 1)


async def swallows_in_a_child():
    async with trio.open_nursery() as nursery:
        nursery.start_soon(swallows)
        nursery.start_soon(trio.sleep, 1)


async def wraps_it_and_handles_the_wrapper():
    with contextlib.suppress(OSError):
        try:
            await trio.sleep(1)  # here
        except BaseException as error:
            raise OSError from error


async def swallows_only_while_it_backs_off():
    try:
        await wire("request")
    except ConnectionError:
        await swallows()


async def shields_an_endless_wait():
    try:
        await trio.sleep(1)
    except trio.Cancelled:
        with trio.CancelScope(shield=True):
            await trio.Event().wait()  # here
        raise


async def shields_the_network_with_no_time_out():
    try:
        await trio.sleep(1)
    except trio.Cancelled:
        with trio.CancelScope(shield=True), contextlib.suppress(ConnectionError):
            await wire("goodbye")  # here
        raise


async def takes_locks_in_both_orders():
    async def take(first, second):
        async with first:
            await trio.sleep(1)
            await second.acquire()  # here

    one, other = trio.Lock(), trio.Lock()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(take, one, other)
        nursery.start_soon(take, other, one)


@pytest.mark.parametrize("harness", [as_task, as_resident, as_mind])
@pytest.mark.parametrize(
    ("code", "invariant", "culprit"),
    [
        (swallows, "cancel-propagates", swallows),
        (swallows_and_is_cancelled_later, "cancel-propagates", swallows),
        (shields_an_endless_wait, "no-task-leak", shields_an_endless_wait),
        (takes_locks_in_both_orders, "no-deadlock", takes_locks_in_both_orders),
    ],
)
def test_every_harness_reports_the_users_line_with_no_assertion(harness, code, invariant, culprit):
    violation = failure_of(harness(code)).violation
    assert violation.invariant == invariant, violation
    assert marked_line(culprit) in violation.detail


@pytest.mark.parametrize(
    ("code", "invariant", "culprit"),
    [
        (returns_in_finally, "cancel-propagates", returns_in_finally),
        (swallows_a_group, "cancel-propagates", swallows_a_group),
        (swallows_in_a_child, "cancel-propagates", swallows),
        (wraps_it_and_handles_the_wrapper, "cancel-propagates", wraps_it_and_handles_the_wrapper),
        (swallows_only_while_it_backs_off, "cancel-propagates", swallows),
        (shields_the_network_with_no_time_out, "no-task-leak", shields_the_network_with_no_time_out),
    ],
)
def test_the_sweep_alone_finds_the_less_plain_cases(code, invariant, culprit):
    violation = failure_of(as_task(code), seeds=0).violation
    assert violation.invariant == invariant, violation
    assert marked_line(culprit) in violation.detail


async def bounded_clean_up():
    try:
        await trio.sleep(1)
    finally:
        with trio.move_on_after(2, shield=True):
            await trio.sleep_forever()


async def clean_up_that_fails():
    with contextlib.suppress(ConnectionError, trio.TooSlowError):
        try:
            await trio.sleep(1)
        finally:
            with trio.fail_after(2, shield=True):
                await wire("release")


async def time_outs():
    with trio.move_on_after(1), trio.move_on_after(1):
        await trio.Event().wait()
    with contextlib.suppress(trio.TooSlowError), trio.fail_after(1):
        await bounded_clean_up()


async def raises_again():
    try:
        await trio.sleep(1)
    except BaseException:
        with contextlib.suppress(BaseException):
            await trio.sleep(1)
        raise


async def awaits_in_finally():
    try:
        await trio.sleep(1)
    finally:
        await trio.sleep(1)


async def keeps_it_for_later():
    result = await outcome.acapture(trio.sleep, 1)
    with trio.CancelScope(shield=True):
        await trio.sleep(1)
    result.unwrap()


async def nurseries():
    async def service(task_status):
        await trio.sleep(1)
        task_status.started()
        await trio.sleep_forever()

    async with trio.open_nursery() as nursery:
        await nursery.start(service)
        nursery.start_soon(awaits_in_finally)
        await trio.sleep(0.5)
        nursery.cancel_scope.cancel()


async def exception_groups():
    async def fail():
        await trio.sleep(1)
        raise ValueError

    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(fail)
            nursery.start_soon(bounded_clean_up)
            await trio.sleep(5)
    except* ValueError:
        pass
    except* trio.Cancelled:
        raise


async def generators():
    async def numbers():
        try:
            for number in range(3):
                await trio.sleep(1)
                yield number
        finally:
            await trio.sleep(1)

    async with contextlib.aclosing(numbers()) as stream:
        async for number in stream:
            await trio.sleep(1)
            if number:
                break


async def context_managers():
    @contextlib.asynccontextmanager
    async def background():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(trio.sleep_forever)
            yield
            nursery.cancel_scope.cancel()

    async with contextlib.AsyncExitStack() as stack:
        await stack.enter_async_context(background())
        stack.push_async_callback(trio.sleep, 1)
        stack.push_async_callback(trio.sleep, 1)
        await trio.sleep(1)


async def conditions_and_channels():
    condition, (send, receive) = trio.Condition(), trio.open_memory_channel(0)

    async def consume():
        async with receive, condition:
            await condition.wait()
            await receive.receive()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(consume)
        await trio.sleep(2)
        async with condition:
            condition.notify()
        with contextlib.suppress(trio.BrokenResourceError):
            await send.send(1)


async def on_anyio():
    async with anyio.create_task_group() as group:
        group.start_soon(anyio.sleep, 1)
        with anyio.move_on_after(2):
            await anyio.Event().wait()


IDIOMS = [
    bounded_clean_up,
    clean_up_that_fails,
    time_outs,
    raises_again,
    awaits_in_finally,
    keeps_it_for_later,
    nurseries,
    exception_groups,
    generators,
    context_managers,
    conditions_and_channels,
    on_anyio,
]


@pytest.mark.parametrize("code", IDIOMS)
def test_a_correct_idiom_gives_no_alarm(code):
    under_faults(seeds=20)(as_task(code))()


@pytest.mark.parametrize("harness", [as_resident, as_mind])
def test_correct_idioms_give_no_alarm_in_a_callback(harness):
    async def several():
        async with trio.open_nursery() as nursery:
            for code in (time_outs, exception_groups, generators, conditions_and_channels):
                nursery.start_soon(code)

    under_faults(seeds=0, without="crash")(harness(several))()


@pytest.mark.parametrize("harness", [as_resident, as_mind])
def test_a_slow_clean_up_is_not_taken_for_a_late_worker(harness):
    async def code():
        try:
            await moment("working")
            await trio.sleep(1)
        except trio.Cancelled:
            with trio.move_on_after(250, shield=True):
                await trio.sleep_forever()
            raise

    assert sweep(harness(code), at="working").runs == 3


def test_every_checkpoint_is_cancelled_once_at_least():
    reached = set()

    async def code(lock, send):
        for place, wait in enumerate([lambda: trio.sleep(1), lock.acquire, lambda: send.send(1), lambda: wire("w")]):
            try:
                await wait()
            except trio.Cancelled:
                reached.add(place)
                raise

    sweep(lambda: run_task(code, trio.Lock(), trio.open_memory_channel(1)[0]))
    assert reached == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("fault", "ending", "cleaned_up"),
    [
        ("none", (7, False, False), True),
        ("cancel@working", (None, True, False), True),
        ("crash@working", (None, True, False), False),
        ("lose@request", (None, False, True), True),
    ],
)
def test_the_result_says_how_the_code_ended(fault, ending, cleaned_up):
    seen = []

    async def trial():
        clean_ups = []

        async def code(value):
            try:
                await moment("working")
                await wire("request")
                return value
            finally:
                clean_ups.append(value)

        result = await run_task(code, 7)
        seen[:] = [(result.value, result.cancelled, isinstance(result.error, ConnectionError)), bool(clean_ups)]

    simulate(trial, fault)
    assert seen == [ending, cleaned_up]


def test_a_race_that_needs_a_task_order_is_found():
    async def trial():
        order = []

        async def add(number):
            order.append(number)

        async def code():
            async with trio.open_nursery() as nursery:
                for number in range(4):
                    nursery.start_soon(add, number)

        await run_task(code)
        assert order != [2, 0, 3, 1]

    failure = failure_of(trial)
    assert (failure.violation.invariant, failure.faults) == ("assertion", ())


def test_a_mistake_is_not_excused_by_a_fault_on_the_wire():
    async def code():
        with contextlib.suppress(ConnectionError):
            reply = await wire("request", lambda: 1)
        return reply

    assert "UnboundLocalError" in failure_of(as_task(code)).violation.detail


def test_a_cancellation_that_is_handed_to_another_task_is_reported():
    async def trial():
        results = []

        async def load():
            results.append(await outcome.acapture(trio.sleep, 1))
            if isinstance(results[0], outcome.Error):
                raise results[0].error

        await run_task(load)
        results[0].unwrap()

    assert "nobody cancelled" in failure_of(trial).violation.detail


@pytest.mark.parametrize(
    ("wait", "invariant"), [(trio.sleep_forever, "no-deadlock"), (lambda: trio.sleep(1), "work-finishes")]
)
def test_a_test_that_cannot_be_cancelled_still_ends(wait, invariant):
    async def trial():
        if (await run_task(trio.sleep, 1)).cancelled:
            with trio.CancelScope(shield=True):
                while True:
                    await wait()

    assert failure_of(trial).violation.invariant == invariant


def test_a_generator_that_yields_inside_a_nursery_is_a_failure_and_no_breakdown():
    async def ticks():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(trio.sleep, 5)
            yield

    async def trial():
        stream = ticks()

        async def code():
            async for _ in stream:
                await trio.sleep(1)

        await run_task(code)

    assert failure_of(trial).violation.invariant == "no-crash"


def test_a_clean_up_must_end_within_the_grace():
    sweep(lambda: run_task(bounded_clean_up, grace=2))
    assert failure_of(lambda: run_task(bounded_clean_up, grace=1.9)).violation.invariant == "no-task-leak"


def test_a_system_task_is_a_leak_unless_it_ends():
    async def detach(seconds):
        trio.lowlevel.spawn_system_task(trio.sleep, seconds)

    sweep(lambda: run_task(detach, 5))
    assert failure_of(lambda: run_task(detach, 86_400)).violation.invariant == "no-task-leak"


def test_a_failure_of_pytests_own_comes_with_its_faults():
    async def trial():
        if (await run_task(trio.sleep, 1)).cancelled:
            pytest.fail("cancelled")

    failure = failure_of(trial)
    assert (failure.violation.invariant, len(failure.faults)) == ("assertion", 1)


def test_work_that_is_handed_to_a_service_nursery_may_outlive_its_caller():
    async def load(loaded):
        with contextlib.suppress(ConnectionError):
            await wire("load")
        loaded.set()

    async def get(service):
        service.start_soon(load, loaded := trio.Event())
        await loaded.wait()

    async def trial():
        async with trio.open_nursery() as service:
            await run_task(get, service)

    simulate(trial, "hang@load, cancel@load")


def test_a_mind_that_falls_back_when_its_model_fails_must_let_a_cancellation_through():
    def trial_catching(errors):
        async def mind(observation):
            try:
                return nullspace.Speak(text=await observation.ask("Say something.", model="openai/any"))
            except errors:
                return nullspace.Wait()

        return lambda: run_scenario(
            ONE_MIND,
            minds={"own": mind},
            model_provider=FakeProvider(lambda request: "Hello"),
            max_spend="$1",
            prices=["openai/any=1/1"],
        )

    under_faults(seeds=5)(trial_catching(Exception))()
    assert failure_of(trial_catching(BaseException)).violation.invariant == "cancel-propagates"


def test_the_tests_own_time_out_cancels_a_server():
    ended = []

    async def serve():
        try:
            await trio.sleep_forever()
        finally:
            ended.append(trio.current_time())

    async def trial():
        with trio.move_on_after(60):
            await run_task(serve)

    fuzz(trial, 10)
    assert set(ended) == {0, 60}


@pytest.mark.parametrize(
    ("search", "complaint"),
    [
        (lambda: simulate(lambda: run_task(trio.sleep(1))), "give the function"),
        (lambda: sweep(as_task(awaits_in_finally), "stop"), "this trial calls run_task"),
        (lambda: simulate(as_task(lambda: moment("here")), "lose@here"), "not a wire"),
        (lambda: simulate(as_task(lambda: wire("here")), "double@here"), "deliver twice"),
        (lambda: under_faults(without="loose")(as_task(awaits_in_finally))(), "did you mean 'lose'"),
        (lambda: under_faults()(awaits_in_finally)(), "gives to run_task"),
        (lambda: simulate(as_mind(lambda: call_in_asyncio(asyncio.sleep, 0))), "cannot run code on asyncio"),
        (lambda: trio.run(run_task, awaits_in_finally), "only inside a trial"),
    ],
)
def test_a_mistake_in_the_test_is_named(search, complaint):
    with pytest.raises(nullspace.BadInput, match=complaint):
        search()


def test_the_seed_decides_what_the_code_draws_and_only_during_the_run():
    def drawn_with(seed):
        drawn = []

        async def draw():
            drawn[:] = [random.random(), uuid.uuid4(), uuid.uuid4()]
            kept.append(os.urandom)

        simulate(lambda: run_task(draw), seed=seed)
        return drawn

    kept, state = [], random.getstate()
    assert drawn_with(1) == drawn_with(1)
    assert len({*drawn_with(1), *drawn_with(2)}) == 6
    assert random.getstate() == state
    assert kept[0](16) != kept[1](16)


@pytest.mark.parametrize("harness", [as_task, as_resident, as_mind])
def test_the_timeline_shows_once_the_line_that_a_fault_interrupts(harness):
    async def trial():
        lock = trio.Lock()

        async def code():
            await lock.acquire()
            lock.release()

        async def notice():
            try:
                await code()
            except trio.Cancelled:
                interrupted.append(True)
                raise

        interrupted = []
        await harness(notice)()
        assert not interrupted

    timeline = failure_of(trial).timeline
    assert any(line.endswith("in code: await lock.acquire()") for line in timeline), timeline
    assert all(line != following for line, following in itertools.pairwise(timeline)), timeline
