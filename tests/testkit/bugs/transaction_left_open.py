"""A cancellation arrives while BEGIN is on its way. `__aexit__` never runs, so later writes are never committed."""

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/aio-libs/aiopg/issues/332"
FOUND_AS = "assertion"


class Connection:
    def __init__(self):
        self.committed = []
        self.uncommitted = None

    async def execute(self, statement):
        await trio.sleep(0.001)
        if statement == "BEGIN":
            self.uncommitted = []
        elif statement == "COMMIT":
            self.committed += self.uncommitted
            self.uncommitted = None
        elif statement == "ROLLBACK":
            self.uncommitted = None
        elif self.uncommitted is None:
            self.committed.append(statement)
        else:
            self.uncommitted.append(statement)
        await trio.sleep(0.001)


class Transaction:
    def __init__(self, connection):
        self.connection = connection

    async def __aenter__(self):
        await self.connection.execute("BEGIN")

    async def __aexit__(self, kind, error, traceback):
        await self.finish("ROLLBACK" if error else "COMMIT")

    async def finish(self, statement):
        with trio.move_on_after(5, shield=True):
            await self.connection.execute(statement)


class FixedTransaction(Transaction):
    async def __aenter__(self):
        try:
            await super().__aenter__()
        except BaseException:
            await self.finish("ROLLBACK")
            raise


async def the_next_write_is_committed(transaction):
    connection = Connection()

    async def place_order():
        async with transaction(connection):
            await connection.execute("INSERT order")
            await connection.execute("INSERT invoice")

    await run_task(place_order)
    await connection.execute("INSERT visit")
    assert connection.committed in (["INSERT visit"], ["INSERT order", "INSERT invoice", "INSERT visit"])


async def buggy():
    await the_next_write_is_committed(Transaction)


async def fixed():
    await the_next_write_is_committed(FixedTransaction)
