"""A helper that retries on every error but a listed few takes a cancellation for one more failure."""

import trio

from nullspace.testing import run_task, wire

REPORT = "https://github.com/jd/tenacity/issues/529"
FOUND_AS = "cancel-propagates"


async def retry(call, unless):
    for _ in range(3):
        try:
            return await call()  # reported
        except BaseException as error:
            if isinstance(error, unless):
                raise
            last = error
        await trio.sleep(1)
    raise last


async def fetch_price():
    return await wire("price", lambda: 42)


async def buggy():
    await run_task(retry, fetch_price, ValueError)


async def fixed():
    await run_task(retry, fetch_price, (ValueError, trio.Cancelled))
