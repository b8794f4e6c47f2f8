"""Ctrl-C and SIGTERM."""

import os
import signal
import threading
from collections.abc import Awaitable, Callable

import trio

from nullspace.runs.signals import cancel_on_signal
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

    def on_signal(number: int) -> None:
        if not received:
            received.append(number)
            threading.Timer(grace_s, leave).start()

    async def main_then_leave() -> None:
        await cancel_on_signal(main, (signal.SIGINT, signal.SIGTERM), on_signal)
        if received:
            leave()

    trio.run(main_then_leave)
