"""Changing an object's attributes for the length of one run. `unittest.mock` would cost an import of asyncio."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def replaced(target: object, **values: object) -> Iterator[None]:
    originals = {name: getattr(target, name) for name in values}
    vars(target).update(values)
    try:
        yield
    finally:
        vars(target).update(originals)
