"""The two ways to get a `LiveWorker`: in this process, or over HTTP."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing
from pathlib import Path
from typing import Unpack

from nullspace.live.handles import LiveWorker
from nullspace.live.host import open_host
from nullspace.live.local import LocalOperations
from nullspace.live.operations import Operations
from nullspace.runs.preparing import StrPath
from nullspace.settings import SettingKeywords, Settings
from nullspace_actors.bridge import open_trio_loop
from nullspace_actors.errors import BadInput
from nullspace_actors.tasks import open_service_nursery
from stores import open_store


def open_worker(path: StrPath, **settings: Unpack[SettingKeywords]) -> AbstractAsyncContextManager[LiveWorker]:
    """Hosts a store's live sessions in this process for as long as the block lasts, under trio or asyncio.

    The store is made if it is not there. The keywords are the fields of `Settings`.
    Leaving the block is a shutdown, not a stop: the sessions go on when the store is next opened.
    """
    if path == ":memory:":
        raise BadInput("a worker's store is a file; for one that does not last, give a path in a temporary folder")
    return _as_worker(_open_local(Path(path), Settings(**settings)))


def connect(url: str, token: str | None = None, *, reconnect_s: float = 60) -> AbstractAsyncContextManager[LiveWorker]:
    """Connects to a `nullspace serve`, under trio or asyncio. With no `token`, `url` is the link that it printed.

    If the connection is lost, a call tries again for `reconnect_s` seconds and takes effect once.
    After that it raises `CannotContinue`.
    """
    return _as_worker(_open_remote(url, token, reconnect_s))


@asynccontextmanager
async def _as_worker(opening: AbstractAsyncContextManager[Operations]) -> AsyncIterator[LiveWorker]:
    async with open_trio_loop() as loop, loop.enter(opening) as operations:
        worker = LiveWorker(operations, loop)
        try:
            yield worker
        finally:
            worker._close()


@asynccontextmanager
async def _open_local(path: Path, settings: Settings) -> AsyncIterator[Operations]:
    async with open_store(path) as store, open_host(store, settings) as host, open_service_nursery() as nursery:
        with closing(LocalOperations(path.resolve(), host, nursery)) as operations:
            yield operations


@asynccontextmanager
async def _open_remote(url: str, token: str | None, reconnect_s: float) -> AsyncIterator[Operations]:
    from nullspace.live.remote import RemoteOperations  # httpx2 is slow to import, and most programs need none of it

    async with RemoteOperations(url, token, reconnect_s) as operations:
        await operations.check_token()
        yield operations
