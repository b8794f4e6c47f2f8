"""A lock that expires is released by a read and then a delete. A delayed delete frees the lock of its next owner."""

import trio

from nullspace.testing import run_task, wire

REPORT = "https://github.com/redis/redis-py/pull/1031"
FOUND_AS = "assertion"

EXPIRY = 3


class LockServer:
    def __init__(self):
        self.owner = None
        self.expires = 0

    def get(self):
        return self.owner if trio.current_time() < self.expires else None

    def set_if_free(self, owner, seconds):
        if self.get() is not None:
            return False
        self.owner, self.expires = owner, trio.current_time() + seconds
        return True

    def delete(self):
        self.owner = None

    def delete_if_owned_by(self, owner):
        if self.get() == owner:
            self.delete()


async def check_then_delete(server, owner):
    if await wire("get", server.get) == owner:
        await wire("delete", server.delete)


async def delete_atomically(server, owner):
    await wire("delete", server.delete_if_owned_by, owner)


async def work_under_lock(server, release):
    try:
        with trio.fail_after(1):
            acquired = await wire("set", server.set_if_free, "first", EXPIRY)
        if acquired:
            await trio.sleep(1)
    finally:
        with trio.move_on_after(5, shield=True):
            await release(server, "first")


async def the_next_owner_keeps_the_lock(release):
    server = LockServer()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(run_task, work_under_lock, server, release)
        await trio.sleep(0.5)
        while not server.set_if_free("second", 3600):
            await trio.sleep(0.5)
    assert server.get() == "second"


async def buggy():
    await the_next_owner_keeps_the_lock(check_then_delete)


async def fixed():
    await the_next_owner_keeps_the_lock(delete_atomically)
