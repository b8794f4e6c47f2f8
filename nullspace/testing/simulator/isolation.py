"""Keeps a simulation to itself: it opens no connection, starts no program and prints no log."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import NoReturn

from nullspace.testing.simulator.replacing import replaced
from nullspace_actors import bridge
from stores import leases

_WAYS_OUT = frozenset(
    {"socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo", "socket.gethostbyname"}
    | {"subprocess.Popen", "os.system", "os.posix_spawn", "os.exec"}
)
_listeners: list[Callable[[Exception], None]] = []


class OutsideCall(RuntimeError):
    """Refuses a call out of the process. It is no `OSError`, which a client would retry."""


def _refuse_outside_calls(event: str, _arguments: tuple[object, ...]) -> None:
    if event in _WAYS_OUT and _listeners:
        _refuse(f"a simulation makes no outside call, and this is one ({event}); put a fake in its place")


def _refuse_asyncio() -> NoReturn:
    _refuse("a simulation cannot run code on asyncio, whose clock and task order it does not control")


def _refuse(why: str) -> NoReturn:
    refusal = OutsideCall(why)
    _listeners[0](refusal)
    raise refusal


@cache
def _install_hook() -> None:
    """Adds the audit hook once, since it cannot be removed. It acts only during a simulation."""
    sys.addaudithook(_refuse_outside_calls)


@contextmanager
def isolated(on_record: Callable[[logging.LogRecord], None], on_refusal: Callable[[Exception], None]) -> Iterator[None]:
    """Diverts the log and refuses outside calls. A refusal is also reported, or it would pass for a failed turn."""
    _install_hook()
    handler = logging.Handler(logging.WARNING)
    handler.emit = on_record  # type: ignore[method-assign,assignment]
    _listeners.append(on_refusal)
    try:
        with (
            replaced(logging.getLogger("nullspace"), handlers=[handler], propagate=False),
            replaced(bridge, _background_loop=_refuse_asyncio),
            replaced(leases, abandon=lambda born_at: None),  # a simulated time would name other simulations' leases
        ):
            yield
    finally:
        _listeners.clear()
