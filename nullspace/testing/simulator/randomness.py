"""Seeds what the user's code draws at random, so that a run with jitter or a UUID in it can be replayed."""

import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from nullspace.testing.simulator.replacing import replaced


@contextmanager
def seeded_randomness(seed: int) -> Iterator[None]:
    """Seeds the functions of `random`, and `os.urandom`, which `uuid.uuid4` reads. Both are restored afterwards."""
    source, real_urandom, thread = random.Random(f"bytes {seed}"), os.urandom, threading.get_ident()

    def urandom(size: int, /) -> bytes:
        return source.randbytes(size) if is_running and threading.get_ident() == thread else real_urandom(size)

    is_running = True  # a module that is first imported during the run may keep `urandom` for good
    state = random.getstate()
    random.seed(f"user {seed}")
    try:
        with replaced(os, urandom=urandom):
            yield
    finally:
        is_running = False
        random.setstate(state)
