"""The event loop that a user's mind or runtime asks for, and running its methods there."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any, Literal, TypeVar, get_args

from nullspace_actors.registry import Registry

Loop = Literal["trio", "asyncio"]
Source = TypeVar("Source")

_MARK = "_nullspace_loop"


def register_on_loop(registry: Registry[Any], name: str, loop: Loop) -> Callable[[Source], Source]:
    """A decorator that registers a function, class or object, and marks it with its loop wherever it is passed."""
    if loop not in get_args(Loop):
        raise ValueError(f'loop is "trio" or "asyncio", not {loop!r}')
    register = registry.register(name)

    def mark(source: Any) -> Any:
        if loop == "asyncio" or wants_asyncio(source):
            source = functools.partial(source) if inspect.ismethod(source) else source  # a method takes no attribute
            (setattr if isinstance(source, type) else object.__setattr__)(source, _MARK, loop)
        return register(source)

    return mark


def wants_asyncio(source: object) -> bool:
    return getattr(source, _MARK, None) == "asyncio"


class AcrossLoops:
    """Stands for an object whose async methods belong on the other loop. `call` takes them there."""

    def __init__(self, target: object, call: Callable[..., Awaitable[Any]]) -> None:
        self._target, self._call = target, call

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._target, name)
        if not inspect.iscoroutinefunction(value):
            return value

        async def call_across(*arguments: Any, **keywords: Any) -> Any:
            return await self._call(functools.partial(value, *arguments, **keywords))

        return call_across
