"""Deletes a session from any process, whether or not one is running it.

One commit deletes it for every reader and writer. Its text is then erased in steps that can be repeated, so whatever
a crash leaves undone is finished by the next worker or the next deletion.
"""

import functools
import logging
import time
from collections.abc import Callable
from hashlib import sha256
from weakref import WeakKeyDictionary

import trio
from attrs import evolve, frozen

from nullspace_actors.errors import UnknownSession
from nullspace_actors.validation import setting
from stores import Connection, Store, Writer, deletions, erasing, files
from stores.hosting import listing
from stores.hosting.requests import IdempotencyKey, once

log = logging.getLogger("nullspace")

PATIENCE_S = 10.0
_ASK_EVERY_S = 0.02
_FINISH_AFTER_S = PATIENCE_S  # so that whoever began a deletion can end it undisturbed

_erasing: WeakKeyDictionary[Store, trio.Lock] = WeakKeyDictionary()


@frozen
class DeletedSession:
    id: int
    erased: bool = setting("If false, with 202, a long read keeps its text in the files. A worker then erases it.")

    @property
    def http_status(self) -> int:
        return 200 if self.erased else 202


async def delete_session(
    store: Store,
    session: str,
    *,
    writer: Writer | None = None,
    keyed: IdempotencyKey | None = None,
    patience_s: float = PATIENCE_S,
    wall_time: Callable[[], float] = time.time,
) -> DeletedSession:
    """Stops the session, frees its name and erases its text. Raises `UnknownSession`.

    `session` is a name, or `~` and an id. `writer` is this process's own, if it has one.
    """

    def unlist(db: Connection) -> int:
        stored = listing.one(db, session).stored
        erasing.unlist(db, stored)
        return stored.id

    if keyed:  # the record of this request outlives the session, and its key may hold the session's name
        keyed = evolve(keyed, key=sha256(keyed.key.encode(errors="replace")).hexdigest())
    try:
        session_id: int = await store.transact(lambda db: once(db, keyed, unlist))
    except UnknownSession:
        await erase_deleted(store, patience_s)  # this may be the repeat of a deletion that was cut short
        raise
    if writer:
        writer.hurry()
    wall_time = writer.wall_time if writer else wall_time
    with trio.move_on_after(patience_s):  # a frozen process sends nothing, and can commit nothing when it wakes
        while await store.transact(lambda db: deletions.may_be_running(db, session_id, wall_time())):
            await trio.sleep(_ASK_EVERY_S)
    return DeletedSession(session_id, await erase_deleted(store, patience_s))


async def erase_deleted(store: Store, patience_s: float) -> bool:
    """Erases all the deleted sessions' text. Returns False if a reader's transaction keeps it in the files for now."""
    asked = set(await store.read(deletions.unerased))
    give_up_at = trio.current_time() + patience_s
    async with _erasing.setdefault(store, trio.Lock()):  # deletions that come together share the work
        unerased, is_first = await store.read(lambda db: (deletions.unerased(db), not deletions.any_erased(db)))
        if asked.isdisjoint(unerased):
            return True
        if is_first and not await _clean_whole_file(store, give_up_at):
            return False
        for session_id in unerased:
            while not await store.transact(functools.partial(erasing.remove_rows, session_id=session_id)):
                pass
        while not await store.between_commits(files.drop_old_pages):
            if trio.current_time() >= give_up_at:
                return False
            await trio.sleep(_ASK_EVERY_S)
        await store.transact(lambda db: deletions.mark_erased(db, unerased))
    return True


async def _clean_whole_file(store: Store, give_up_at: float) -> bool:
    """Needed once in a store's life. From its first deletion on, each checkpoint scrubs the pages that it writes."""
    await store.transact(erasing.overwrite_free_pages)
    page: int | None = 1
    while page:
        last, page = page, await store.between_commits(functools.partial(files.scrub_from, first_page=page))
        if page == last and trio.current_time() >= give_up_at:
            return False
        await trio.sleep(_ASK_EVERY_S if page == last else 0)
    return True


async def finish_deletions(writer: Writer, *, any_unerased: bool) -> None:
    """Erases what a crash, a cancellation or a long read has left, in this process or another. It runs for ever."""
    noticed = trio.Event()
    writer.on_delete.append(lambda _session_ids: noticed.set())
    while True:
        if not any_unerased:
            await noticed.wait()
            await trio.sleep(_FINISH_AFTER_S)
        noticed = trio.Event()
        if any_unerased := not await erase_deleted(writer.store, patience_s=0):
            log.warning("a long read keeps a deleted session's text in the store's files; trying again")
            await trio.sleep(_FINISH_AFTER_S)
