"""Ctrl-C and SIGTERM."""

import os
import signal
import threading
from collections.abc import Awaitable, Callable

import trio

from nullspace_console.rendering import terminal


def run_until_signal(main: Callable[[], Awaitable[object]], farewell: str | None, *, grace_s: float = 0.8) -> None:
    """Runs `main` under trio. A signal cancels it; the process then says farewell and exits with 128 + the signal.

    With no farewell, a signal is the usual way for `main` to end, and the exit status is 0.

    Past the grace period it exits without waiting for the clean-up. That is as safe as any crash, and a mind
    that ignores cancellation cannot hold the operator up.
    """
    received: list[int] = []

    def leave() -> None:
        if farewell is None:
            os._exit(0)
        terminal.complain(farewell)
        os._exit(128 + received[0])

    async def cancellable() -> None:
        token, scope = trio.lowlevel.current_trio_token(), trio.CancelScope()

        def on_signal(number: int, _frame: object) -> None:
            if not received:
                received.append(number)
                threading.Timer(grace_s, leave).start()
                token.run_sync_soon(scope.cancel)

        earlier = {number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            with scope:
                await main()
        finally:
            for number, handler in earlier.items() if not received else ():
                signal.signal(number, handler)

    trio.run(cancellable)
    if received:
        leave()
