"""The bridge between trio, on which the runtime runs, and asyncio. It carries calls and cancellation both ways.

Under asyncio, trio runs as a guest of the caller's own loop, and asyncio code that the runtime calls runs on that
loop, where the caller's clients and locks work. Otherwise such code runs on one background loop.
"""

import asyncio
import contextvars
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import outcome
import trio

from nullspace_actors.errors import CannotContinue

Result = TypeVar("Result")
Parameters = ParamSpec("Parameters")

_CLEAN_UP_S = 1.5  # between two cancellations, since asyncio's come once and can be swallowed
_ENDED = "the runtime has shut down"
_host_loop: trio.lowlevel.RunVar[asyncio.AbstractEventLoop | None] = trio.lowlevel.RunVar("host_loop", None)
_trio_loop: trio.lowlevel.RunVar["TrioLoop | None"] = trio.lowlevel.RunVar("trio_loop", None)
_guests: dict[asyncio.AbstractEventLoop, "_Guest"] = {}


class TrioLoop:
    """One run of trio, into which its own tasks and the tasks of any asyncio loop can call."""

    def __init__(self) -> None:
        self._token = trio.lowlevel.current_trio_token()

    async def call(self, function: Callable[..., Awaitable[Result]], *arguments: Any) -> Result:
        """Awaits a trio function. A caller that is cancelled cancels it, waits for its end, and loses its result."""
        if trio.lowlevel.in_trio_task():
            if trio.lowlevel.current_trio_token() is not self._token:
                raise CannotContinue("this belongs to another run of trio")
            return await function(*arguments)
        scope, loop = trio.CancelScope(), asyncio.get_running_loop()
        ended: asyncio.Future[outcome.Outcome[Result]] = loop.create_future()
        woken = loop.create_future()  # a cancellation ends only this one; `asyncio.shield` takes a further pass

        def finish(result: outcome.Outcome[Result]) -> None:
            ended.set_result(result)
            if not woken.cancelled():
                woken.set_result(None)

        self._start(scope, finish, function, *arguments)
        try:
            await woken
        except asyncio.CancelledError:
            self._run_soon(scope.cancel)
            await _outlast_cancellation(ended)
            raise
        return ended.result().unwrap()

    def call_from_thread(self, function: Callable[..., Awaitable[Result]], *arguments: Any) -> Result:
        """Blocks this thread, which must not be trio's own, until the trio function has ended."""
        try:
            return trio.from_thread.run(function, *arguments, trio_token=self._token)
        except (trio.RunFinishedError, trio.Cancelled):
            raise CannotContinue(_ENDED) from None

    @asynccontextmanager
    async def enter(self, manager: AbstractAsyncContextManager[Result]) -> AsyncIterator[Result]:
        """Holds a trio context manager open. If it fails meanwhile, the block is cancelled and raises its error."""
        if trio.lowlevel.in_trio_task():
            async with manager as value:
                yield value
            return
        loop, block = asyncio.get_running_loop(), asyncio.current_task()
        assert block is not None
        entered: asyncio.Future[Result] = loop.create_future()
        scope, left = trio.CancelScope(), trio.Event()
        is_inside = was_cut_short = False

        async def hold_open() -> None:
            async with manager as value:
                loop.call_soon_threadsafe(entered.set_result, value)
                await left.wait()

        def cut_short(_ended: object) -> None:
            nonlocal was_cut_short
            was_cut_short = is_inside and block.cancel()

        ended: asyncio.Future[outcome.Outcome[None]] = loop.create_future()
        self._start(scope, ended.set_result, hold_open)
        ended.add_done_callback(cut_short)
        try:
            either: list[asyncio.Future[Any]] = [entered, ended]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not ended.done():
                is_inside = True
                yield entered.result()
        finally:
            self._run_soon(left.set if is_inside else scope.cancel)
            is_inside = False
            was_cancelled = await _outlast_cancellation(ended)
            if was_cut_short:
                block.uncancel()
            ended.result().unwrap()
            if was_cancelled:
                raise asyncio.CancelledError

    def _start(
        self,
        scope: trio.CancelScope,
        finish: Callable[[outcome.Outcome[Result]], None],
        function: Callable[..., Awaitable[Result]],
        *arguments: Any,
    ) -> None:
        """Runs the function as a task of trio, and calls `finish` on the caller's asyncio loop."""
        loop, context = asyncio.get_running_loop(), contextvars.copy_context()

        async def run() -> None:
            result: outcome.Outcome[Any] = outcome.Error(CannotContinue(_ENDED))
            try:
                with scope:
                    result = outcome.Value(await function(*arguments))
                if scope.cancelled_caught:
                    result = outcome.Value(None)
            except trio.Cancelled:
                raise  # the whole run is ending
            except BaseException as error:
                result = outcome.Error(error)
            finally:
                if loop is _host_loop.get():
                    finish(result)
                else:
                    _call_soon(loop, finish, result)

        def spawn() -> None:
            try:
                trio.lowlevel.spawn_system_task(run, name="a call from asyncio", context=context)
            except RuntimeError:
                _call_soon(loop, finish, outcome.Error(CannotContinue(_ENDED)))

        if not self._run_soon(spawn):
            raise CannotContinue(_ENDED)

    def _run_soon(self, function: Callable[[], object]) -> bool:
        if trio.lowlevel.in_trio_run() and trio.lowlevel.current_trio_token() is self._token:
            function()  # a guest's host may call it directly, which saves waking it through a socket
            return True
        with suppress(trio.RunFinishedError):
            self._token.run_sync_soon(function)
            return True
        return False


def current_trio_loop() -> TrioLoop:
    """The run of trio that the caller is in."""
    if (loop := _trio_loop.get()) is None:
        _trio_loop.set(loop := TrioLoop())
    return loop


class _Guest:
    """A run of trio inside an asyncio loop. A thread can have only one, so all who need it share it."""

    def __init__(self, host: asyncio.AbstractEventLoop) -> None:
        self.users = 0
        self.unused = trio.Event()
        self.ended: asyncio.Future[object] = host.create_future()
        self.ended.add_done_callback(lambda _: _guests.pop(host))
        trio.lowlevel.start_guest_run(
            self.unused.wait,
            run_sync_soon_threadsafe=host.call_soon_threadsafe,
            run_sync_soon_not_threadsafe=host.call_soon,
            done_callback=self.ended.set_result,
            host_uses_signal_set_wakeup_fd=True,
        )
        _host_loop.set(host)
        self.loop = current_trio_loop()


@asynccontextmanager
async def open_trio_loop() -> AsyncIterator[TrioLoop]:
    """The caller's own run of trio or, under asyncio, one that lasts at least as long as the block."""
    if trio.lowlevel.in_trio_task():
        yield current_trio_loop()
        return
    host = asyncio.get_running_loop()
    while host in _guests and _guests[host].unused.is_set():
        await asyncio.wait([_guests[host].ended])
    guest = _guests[host] = _guests.get(host) or _Guest(host)
    guest.users += 1
    try:
        yield guest.loop
    finally:
        guest.users -= 1
        if not guest.users:
            guest.unused.set()
            if await _outlast_cancellation(guest.ended):
                raise asyncio.CancelledError


def from_either_loop(
    function: Callable[Parameters, Awaitable[Result]],
) -> Callable[Parameters, Coroutine[Any, Any, Result]]:
    """Lets a trio function be awaited under asyncio too."""

    @wraps(function)
    async def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        async with open_trio_loop() as loop:
            return await loop.call(lambda: function(*arguments, **keywords))

    return call


async def call_in_asyncio(
    function: Callable[..., Awaitable[Result]], *arguments: Any, patience_s: float = 2.0
) -> Result:
    """Awaits an asyncio function from trio.

    If this is cancelled, so is that, again and again until it ends. After `patience_s` it is left to itself.
    """
    await trio.lowlevel.checkpoint_if_cancelled()
    loop, token, ended = _host_loop.get() or _background_loop(), trio.lowlevel.current_trio_token(), trio.Event()
    result: outcome.Outcome[Result] = outcome.Error(asyncio.CancelledError())
    task: asyncio.Task[None]

    async def run() -> None:
        nonlocal result
        result = await outcome.acapture(function, *arguments)  # or `SystemExit` would end the loop

    def report(_task: object) -> None:
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(ended.set)

    def start() -> None:
        nonlocal task
        task = loop.create_task(run())
        task.add_done_callback(report)

    loop.call_soon_threadsafe(start)
    try:
        await ended.wait()
    except BaseException:
        with trio.move_on_after(patience_s, shield=True):
            while not ended.is_set():
                _call_soon(loop, lambda: task.cancel())
                with trio.move_on_after(_CLEAN_UP_S):
                    await ended.wait()
        raise
    return result.unwrap()


@cache
def _background_loop() -> asyncio.AbstractEventLoop:
    """It lasts as long as the process, since a user's client stays tied to the loop on which it was first used."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="nullspace-asyncio", daemon=True).start()
    return loop


def _call_soon(loop: asyncio.AbstractEventLoop, function: Callable[..., object], *arguments: object) -> None:
    with suppress(RuntimeError):  # the loop is closed, so nobody waits
        loop.call_soon_threadsafe(function, *arguments)


async def _outlast_cancellation(future: "asyncio.Future[Any]") -> bool:
    """Waits for the future whatever happens, and says whether the caller was cancelled meanwhile."""
    was_cancelled = False
    while not future.done():
        try:
            await asyncio.shield(future)
        except asyncio.CancelledError:
            was_cancelled = True
    return was_cancelled
