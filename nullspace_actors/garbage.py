"""The garbage collector's settings for a run.

Sessions hold many long-lived objects. With Python's own thresholds they are scanned over and over, which halves the
rate of a few thousand sessions.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

RUN_THRESHOLDS = (100_000, 20, 20)
_DEFAULT_FIRST_THRESHOLDS = (700, 2_000)  # before Python 3.13, and since


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Sets the thresholds of a run for the length of the block, unless the program has chosen its own."""
    before = gc.get_threshold()
    if before[0] not in _DEFAULT_FIRST_THRESHOLDS:
        yield
        return
    gc.set_threshold(*RUN_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
