"""Keeps a simulation to itself: it opens no connection, starts no program and prints no log."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

_WAYS_OUT = frozenset(
    {"socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo", "socket.gethostbyname"}
    | {"subprocess.Popen", "os.system", "os.posix_spawn", "os.exec"}
)
_listeners: list[Callable[[Exception], None]] = []


class OutsideCall(RuntimeError):
    """Not an `OSError`, which a client would take for a network fault and retry."""


def _refuse_outside_calls(event: str, _arguments: tuple[object, ...]) -> None:
    if event in _WAYS_OUT and _listeners:
        refusal = OutsideCall(f"a simulation makes no outside call, and this is one ({event}); put a fake in its place")
        _listeners[0](refusal)
        raise refusal


@cache
def _install_hook() -> None:
    """An audit hook cannot be removed, so there is one, which acts only during a simulation."""
    sys.addaudithook(_refuse_outside_calls)


class _Recorder(logging.Handler):
    def __init__(self, on_record: Callable[[logging.LogRecord], None]) -> None:
        super().__init__(logging.WARNING)
        self._on_record = on_record

    def emit(self, record: logging.LogRecord) -> None:
        self._on_record(record)


@contextmanager
def isolated(on_record: Callable[[logging.LogRecord], None], on_refusal: Callable[[Exception], None]) -> Iterator[None]:
    """A refusal is reported as well as raised, or it would pass for just another failed turn."""
    _install_hook()
    logger = logging.getLogger("nullspace")
    before = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [_Recorder(on_record)], False
    _listeners.append(on_refusal)
    try:
        yield
    finally:
        _listeners.clear()
        logger.handlers, logger.propagate = before
