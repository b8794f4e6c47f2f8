"""A command that is cancelled before its reply leaves that reply for the next command to read."""

from collections import deque

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/redis/redis-py/issues/2624"
FOUND_AS = "assertion"

PROFILES = {"ada": "Ada's card", "bo": "Bo's card"}


class Connection:
    def __init__(self):
        self.replies = deque()

    async def write(self, key):
        await trio.sleep(0.001)
        self.replies.append(PROFILES[key])

    async def read(self):
        await trio.sleep(0.01)
        return self.replies.popleft()


class Client:
    def __init__(self):
        self.connection = Connection()

    async def get(self, key):
        await self.connection.write(key)
        return await self.connection.read()


class FixedClient(Client):
    async def get(self, key):
        try:
            return await super().get(key)
        except BaseException:
            self.connection = Connection()
            raise


async def trial(client):
    await run_task(client.get, "ada")
    assert await client.get("bo") == "Bo's card"


async def buggy():
    await trial(Client())


async def fixed():
    await trial(FixedClient())
