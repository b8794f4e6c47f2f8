"""Changing an object's attributes for the length of one run. `unittest.mock` would cost an import of asyncio."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def replaced(target: object, **values: object) -> Iterator[None]:
    originals = {name: getattr(target, name) for name in values}
    _assign(target, values)
    try:
        yield
    finally:
        _assign(target, originals)


def _assign(target: object, values: dict[str, object]) -> None:
    for name, value in values.items():
        setattr(target, name, value)
