"""A call that waits for room under the spending cap, while another process or its own holds the money."""

import trio

from nullspace_actors.rules.gate import Hold
from stores import budget, open_memory_store
from stores.store import InlineDriver
from stores.writer import open_writer
from supervisors.budget import WorkerBudget


async def hold(cap, amount):
    wanted = Hold("Ada", "compute", amount, True)
    while cap.try_hold(wanted) is not True:
        assert await cap.wait_for(wanted) is None
    return wanted


async def test_it_seldom_asks_the_store_and_goes_on_at_once_when_its_own_process_frees_money(autojump_clock):
    driver, statements = InlineDriver(), []
    async with open_memory_store(driver) as store, open_writer(store, wall_time=trio.current_time, poll_s=5) as writer:
        cap = WorkerBudget(writer, 100, budget.SpendingLimit())
        first = await hold(cap, 80)
        driver.db.set_trace_callback(statements.append)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(hold, cap, 80)
            await trio.sleep(60)
            cap.settle(first, 10)
            freed_at = trio.current_time()
        assert trio.current_time() == freed_at
    assert 10 < sum("SET granted" in each for each in statements) < 40
