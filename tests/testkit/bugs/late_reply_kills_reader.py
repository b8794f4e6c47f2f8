"""Calls share a connection. The reply to a cancelled call arrives, and the task that reads all replies dies of it."""

import itertools
import math

import trio

from nullspace.testing import run_task, wire

REPORT = "https://github.com/openlawlibrary/pygls/issues/621"
FOUND_AS = "no-crash"


class Server:
    def __init__(self):
        self.outgoing, self.replies = trio.open_memory_channel(math.inf)

    async def square(self, call_id, number):
        await trio.sleep(0.1)
        self.outgoing.send_nowait((call_id, number * number))


class Client:
    def __init__(self, server):
        self.server = server
        self.ids = itertools.count()
        self.pending = {}

    async def square(self, number):
        call_id = next(self.ids)
        self.pending[call_id], reply = trio.open_memory_channel(1)
        try:
            with trio.fail_after(5):
                await wire("call", self.server.square, call_id, number)
                return await reply.receive()
        finally:
            del self.pending[call_id]

    async def read_replies(self):
        async for call_id, value in self.server.replies:
            self.dispatch(call_id, value)

    def dispatch(self, call_id, value):
        self.pending[call_id].send_nowait(value)  # reported


class FixedClient(Client):
    def dispatch(self, call_id, value):
        if call_id in self.pending:
            super().dispatch(call_id, value)


async def the_next_call_is_answered(client):
    async with trio.open_nursery() as nursery:
        nursery.start_soon(client.read_replies)
        await run_task(client.square, 2)
        assert await client.square(3) == 9
        nursery.cancel_scope.cancel()


async def buggy():
    await the_next_call_is_answered(Client(Server()))


async def fixed():
    await the_next_call_is_answered(FixedClient(Server()))
