"""Changing a module's attributes for the length of one run. `unittest.mock` would cost an import of asyncio."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType


@contextmanager
def replaced(module: ModuleType, **values: object) -> Iterator[None]:
    originals = {name: getattr(module, name) for name in values}
    vars(module).update(values)
    try:
        yield
    finally:
        vars(module).update(originals)
