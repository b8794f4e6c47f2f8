"""A queue wakes one consumer for each job. That consumer is cancelled, and the other sleeps on beside the job."""

from collections import deque

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/python/cpython/issues/112202"
FOUND_AS = "assertion"


class Queue:
    def __init__(self):
        self.jobs = deque()
        self.waiters = deque()

    def put(self, job):
        self.jobs.append(job)
        self.wake_one()

    def wake_one(self):
        if self.waiters:
            self.waiters.popleft().set()

    async def get(self):
        while not self.jobs:
            woken = trio.Event()
            self.waiters.append(woken)
            try:
                await woken.wait()
            except BaseException:
                self.give_up(woken)
                raise
            await self.pace(woken)
        return self.jobs.popleft()

    def give_up(self, woken):
        if woken in self.waiters:
            self.waiters.remove(woken)

    async def pace(self, woken):
        try:
            await trio.lowlevel.checkpoint()  # lets the producer finish its batch
        except BaseException:
            self.give_up(woken)
            raise


class FixedQueue(Queue):
    def give_up(self, woken):
        super().give_up(woken)
        if woken.is_set():
            self.wake_one()


async def no_job_waits_beside_an_idle_consumer(queue):
    async with trio.open_nursery() as nursery:
        nursery.start_soon(run_task, queue.get)
        nursery.start_soon(run_task, queue.get)
        await trio.sleep(1)
        queue.put("job")
        await trio.sleep(1)
        assert not (queue.jobs and queue.waiters)
        nursery.cancel_scope.cancel()


async def buggy():
    await no_job_waits_beside_an_idle_consumer(Queue())


async def fixed():
    await no_job_waits_beside_an_idle_consumer(FixedQueue())
