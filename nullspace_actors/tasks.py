"""A nursery for background tasks that serve one block of code."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import trio

from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.failures import leaves


@asynccontextmanager
async def open_service_nursery(*, cancels: bool = True) -> AsyncIterator[trio.Nursery]:
    """Cancels its tasks when the block ends. A lone exception, or one refusal met by many tasks, is not grouped.

    Without `cancels`, it is for the block to make them end.
    """
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
            if cancels:
                nursery.cancel_scope.cancel()
        return
    except BaseExceptionGroup as group:
        errors = [error for error in leaves(group) if not isinstance(error, trio.Cancelled)]
        if not errors or (len(set(errors)) > 1 and not all(isinstance(e, BadInput | CannotContinue) for e in errors)):
            raise
    raise errors[0]


async def close_when_cancelled(close: Callable[[], Awaitable[object]]) -> None:
    """Sleeps until its nursery ends, and then allows `close` two seconds."""
    try:
        await trio.sleep_forever()
    finally:
        with trio.move_on_after(2, shield=True), suppress(CannotContinue):
            await close()
