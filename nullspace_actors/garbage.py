"""The garbage collector's settings for a run.

Sessions hold many long-lived objects. With Python's own thresholds they are scanned over and over, which halves the
rate of a few thousand sessions.
"""

import gc
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

RUN_THRESHOLDS = (100_000, 20, 20)
_DEFAULT_FIRST_THRESHOLDS = (700, 2_000)  # before Python 3.13, and since
_OBJECTS_IN_A_SESSION = 400


def collecting_seldom() -> AbstractContextManager[None]:
    """Sets the thresholds of a run for the length of the block, unless the program has chosen its own."""
    is_default = gc.get_threshold()[0] in _DEFAULT_FIRST_THRESHOLDS
    return _thresholds(*RUN_THRESHOLDS) if is_default else nullcontext()


def room_for_sessions(count: int) -> AbstractContextManager[None]:
    """Raises a run's first threshold with the number of its sessions, which lets garbage grow to about their size.

    Otherwise their open turns alone would set off collections that find nothing.
    """
    first, wanted = gc.get_threshold()[0], count * _OBJECTS_IN_A_SESSION
    return _thresholds(wanted, *RUN_THRESHOLDS[1:]) if first == RUN_THRESHOLDS[0] and wanted > first else nullcontext()


@contextmanager
def _thresholds(*thresholds: int) -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(*thresholds)
    try:
        yield
    finally:
        gc.set_threshold(*before)
