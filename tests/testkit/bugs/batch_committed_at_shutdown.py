"""A resident commits its place in a queue in a `finally`. An interrupted step skips the rest of its batch for good."""

import trio

from nullspace.residents import Continue, Done, Wait
from nullspace.testing import run_resident

REPORT = "https://github.com/micronaut-projects/micronaut-kafka/issues/607"
FOUND_AS = "assertion"

MESSAGES = ["a", "b", "c", "d"]


class Broker:
    def __init__(self):
        self.offset = 0

    async def fetch(self):
        await trio.sleep(0.01)
        return self.offset, MESSAGES[self.offset : self.offset + 2]

    async def commit(self, offset):
        await trio.sleep(0.01)
        self.offset = max(self.offset, offset)


class Indexer:
    def __init__(self, broker, index):
        self.broker = broker
        self.index = index

    async def decide(self, context):
        _, batch = await self.broker.fetch()
        return Continue("index") if batch else Wait(reason="caught up")

    async def execute_step(self, context, step):
        offset, batch = await self.broker.fetch()
        try:
            await self.add(batch)
        finally:
            with trio.move_on_after(0.5, shield=True):
                await self.broker.commit(offset + len(batch))
        return Done()

    async def add(self, batch):
        for message in batch:
            await trio.sleep(0.1)
            self.index.add(message)


class FixedIndexer(Indexer):
    async def execute_step(self, context, step):
        offset, batch = await self.broker.fetch()
        await self.add(batch)
        await self.broker.commit(offset + len(batch))
        return Done()


async def every_message_is_indexed(indexer):
    broker, index = Broker(), set()
    await run_resident(lambda: indexer(broker, index))
    assert index == set(MESSAGES)


async def buggy():
    await every_message_is_indexed(Indexer)


async def fixed():
    await every_message_is_indexed(FixedIndexer)
