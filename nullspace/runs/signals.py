"""Running under trio so that a signal cancels the work, and never lands in the middle of applying an event."""

import signal
import threading
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import trio

Result = TypeVar("Result")


async def cancel_on_signal(
    main: Callable[[], Awaitable[Result]], numbers: Iterable[int], on_signal: Callable[[int], None]
) -> Result | None:
    """Awaits `main`, or gives None if one of these signals cancelled it. `on_signal` runs in the signal's handler.

    The handlers that were there, such as a notebook's or asyncio's, are put back afterwards.
    """
    token, scope = trio.lowlevel.current_trio_token(), trio.CancelScope()

    def handle(number: int, _frame: object) -> None:
        on_signal(number)
        token.run_sync_soon(scope.cancel)

    earlier = {number: signal.signal(number, handle) for number in numbers}
    try:
        with scope:
            return await main()
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    return None


def run_until_ctrl_c(main: Callable[[], Awaitable[Result]]) -> Result:
    """Ctrl-C cancels `main`, and `KeyboardInterrupt` follows its clean-up. A second one raises that at once."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    listens = is_main_thread and signal.getsignal(signal.SIGINT) not in (signal.SIG_IGN, None)
    received: list[int] = []

    def on_signal(number: int) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    try:
        result = trio.run(cancel_on_signal, main, [signal.SIGINT] if listens else [], on_signal)
    except (BaseExceptionGroup, trio.TrioInternalError):
        if not received:
            raise
    if received:
        raise KeyboardInterrupt
    return result  # type: ignore[return-value]
